#pragma once

#include <mercer/kernels/custom.hpp>
#include <mercer/kernels/feature_maps.hpp>
#include <mercer/kernels/formula.hpp>
#include <mercer/kernels/fourier.hpp>
#include <mercer/kernels/gram_algebra.hpp>
#include <mercer/kernels/rules.hpp>
#include <mercer/kernels/strings.hpp>
#include <mercer/kernels/structured.hpp>
#include <mercer/kernels/text.hpp>
#include <mercer/kernels/vectors.hpp>
