#pragma once

#include <mercer/io/arrays.hpp>
#include <mercer/io/libsvm.hpp>
#include <mercer/io/libsvm_model.hpp>
#include <mercer/io/model_file.hpp>
#include <mercer/io/structured.hpp>
#include <mercer/io/table.hpp>
#include <mercer/io/training.hpp>
