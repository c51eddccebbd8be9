#pragma once

#include <mercer/algorithms/cca.hpp>
#include <mercer/algorithms/dependence.hpp>
#include <mercer/algorithms/gp.hpp>
#include <mercer/algorithms/ica.hpp>
#include <mercer/algorithms/importance.hpp>
#include <mercer/algorithms/kci.hpp>
#include <mercer/algorithms/kmeans.hpp>
#include <mercer/algorithms/learning.hpp>
#include <mercer/algorithms/logistic.hpp>
#include <mercer/algorithms/one_class.hpp>
#include <mercer/algorithms/pca.hpp>
#include <mercer/algorithms/ridge.hpp>
#include <mercer/algorithms/spectral.hpp>
#include <mercer/algorithms/svc.hpp>
#include <mercer/algorithms/svr.hpp>
#include <mercer/algorithms/tuning.hpp>
