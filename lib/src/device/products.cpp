// K·V on a device, for a dense or a sparse V.

#include "device/matrix.hpp"

#include <mercer/detail/dense/dense.hpp>

namespace mercer::detail {
namespace {

/// A grid has at most 65,535 lines of groups, and a sparse product gives each output one.
constexpr Index most_outputs = 32'768;

/// The power of two that takes `largest` to where float neither overflows nor underflows.
double scale_for(double largest, Precision precision) {
    return precision == Precision::f32 && std::isnormal(largest)
               ? std::ldexp(1.0, std::min(40 - std::ilogb(largest), 1000))
               : 1;
}

DeviceMatrix::Sink written_to(arma::mat& result) {
    return [&result](Index first, Index count, const double* values, Index stride) {
        for (Index o = 0; o < columns_of(result); ++o) {
            std::copy_n(values + o * stride, count, &result.at(first, o));
        }
    };
}

} // namespace

void DeviceMatrix::multiply(const arma::mat& v, const Sink& sink) {
    const Index count = columns_of(v);
    const Index width = count <= 1 ? 1 : count <= 4 ? 4 : 16; // the vectors of one pass
    const Index passes = divide_up(count, width);
    arma::rowvec scales(count, arma::fill::ones);
    for (Index o = 0; o < count && !v.is_empty(); ++o) {
        scales[o] = scale_for(arma::abs(v.col(o)).max(), precision_);
    }

    const Sweep sweep = make_sweep({program().term()}, "MULTIPLY", width);
    const Shape shape = shape_for({.row_numbers = passes * width,
                                   .column_numbers = 2 * width,
                                   .repeats = static_cast<double>(std::max<Index>(passes, 1))});
    const DeviceMemory totals = session_.borrow(8 * passes * width * shape.rows);
    std::vector<double> amounts;
    for_each_block(shape, [&](const Block& block) {
        for (Index first = 0; first < count; first += width) {
            amounts.assign(block.columns * width, 0);
            for (Index o = first; o < std::min(count, first + width); ++o) {
                for (Index j = 0; j < block.columns; ++j) {
                    amounts[j * width + o - first] = v.at(block.first_column + j, o) * scales[o];
                }
            }
            launch(sweep, block, session_.send(amounts, precision_), nullptr, totals,
                   first * block.stride());
        }
        if (block.is_last) {
            arma::mat sums = download(totals, block, count);
            sums.each_row() /= scales;
            sink(block.first_row, block.rows, sums.memptr(), block.stride());
        }
    });
}

/// The entries of V that meet one band of the columns, by output.
struct DeviceMatrix::SparseBand {
    std::vector<std::int32_t> starts = {0};
    std::vector<std::int32_t> columns;
    std::vector<double> values;
};

std::vector<DeviceMatrix::SparseBand> DeviceMatrix::cut(const Coefficients& v, Index width,
                                                        double scale) const {
    std::vector<SparseBand> bands(divide_up(column_count(), width));
    for (Index o = 0; o < v.outputs(); ++o) {
        for (Index k = v.starts[o]; k < v.starts[o + 1]; ++k) {
            SparseBand& band = bands[v.rows[k] / width];
            band.columns.push_back(static_cast<std::int32_t>(v.rows[k] % width));
            band.values.push_back(v.values[k] * scale);
        }
        for (SparseBand& band : bands) {
            band.starts.push_back(static_cast<std::int32_t>(band.columns.size()));
        }
    }
    return bands;
}

void DeviceMatrix::multiply(const Coefficients& v, const Sink& sink) {
    const Index count = v.outputs();
    const Index stored = std::ssize(v.values);
    if (count <= 4 || 4 * stored >= count * column_count()) {
        arma::mat dense(column_count(), count, arma::fill::zeros);
        for (Index o = 0; o < count; ++o) {
            for (Index k = v.starts[o]; k < v.starts[o + 1]; ++k) {
                dense.at(v.rows[k], o) += v.values[k];
            }
        }
        multiply(dense, sink);
        return;
    }

    const Index each = stored / column_count() + 1;
    const Shape shape = shape_for({.row_numbers = 2 * count,
                                   .column_numbers = 2 * each,
                                   .repeats = static_cast<double>(each)});
    const double scale = scale_for(arma::norm(arma::vec(v.values), "inf"), precision_);
    const std::vector<SparseBand> bands = cut(v, shape.columns, scale);
    const Sweep sweep = make_sweep({program().term()}, "MULTIPLY", 1);
    const DeviceMemory totals = session_.borrow(8 * count * shape.rows);
    const DeviceMemory parts = session_.borrow(8 * std::min(count, most_outputs) * shape.rows);
    for_each_block(shape, [&](const Block& block) {
        const SparseBand& band = bands[block.first_column / shape.columns];
        const DeviceMemory list = session_.send(band.columns);
        const DeviceMemory amounts = session_.send(band.values, precision_);
        for (Index first = 0; first < count; first += most_outputs) {
            const Index outputs = std::min(most_outputs, count - first);
            const DeviceMemory starts =
                session_.send(std::span(band.starts).subspan(first, outputs + 1));
            session_.device().launch(sweep.source, "sweep", block.groups(), outputs,
                                     {block.x, block.rows, block.z, block.columns, block.stride(),
                                      block.tables, sweep.numbers, 0, starts, list, amounts,
                                      nullptr, parts});
            const Index size = outputs * block.stride();
            session_.launch_helper(
                "add_segments", precision_, divide_up(size, Device::items), 1,
                {parts, 1, size, size, block.is_first() ? 0 : 1, totals, first * block.stride()});
        }
        if (block.is_last) {
            arma::mat sums = download(totals, block, count);
            sums /= scale;
            sink(block.first_row, block.rows, sums.memptr(), block.stride());
        }
    });
}

arma::mat DeviceMatrix::times(const arma::mat& v) {
    arma::mat result(row_count(), v.n_cols, arma::fill::zeros);
    multiply(v, written_to(result));
    return result;
}

arma::mat DeviceMatrix::times(const Coefficients& v) {
    arma::mat result(row_count(), v.outputs(), arma::fill::zeros);
    multiply(v, written_to(result));
    return result;
}

} // namespace mercer::detail
