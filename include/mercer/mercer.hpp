#pragma once

// All of Mercer, and Armadillo.

#include <mercer/algorithms.hpp>
#include <mercer/error.hpp>
#include <mercer/gram.hpp>
#include <mercer/gram_row_reader.hpp>
#include <mercer/io.hpp>
#include <mercer/kernels.hpp>
#include <mercer/low_rank.hpp>
#include <mercer/solvers.hpp>
#include <mercer/spectrum.hpp>

#include <armadillo>

static_assert(sizeof(arma::uword) == sizeof(mercer::Index),
              "Mercer needs Armadillo's 64-bit indices: build without ARMA_32BIT_WORD");
