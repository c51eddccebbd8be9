// Cuturi's global alignment kernel (2011). Its raw sum leaves double's range after a few hundred
// steps, so each series carries how its own sum grows, and `simd::align` divides that out as it
// goes.

#include "structured/sequence_source.hpp"
#include "types.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/run/random.hpp>
#include <mercer/detail/samples/structured.hpp>
#include <mercer/kernels/structured.hpp>

#include <numbers>

namespace mercer {
namespace detail {
namespace {

Index channels_of(const Samples& samples) {
    const auto* const rows = storage_if<SeriesRows>(samples);
    if (rows == nullptr) {
        fail("the samples are {}, but global_alignment needs series", describe(samples.kind()));
    }
    return std::max<Index>(rows->channels, 1);
}

double squared_gap(const double* a, const double* b, Index channels) {
    double sum = 0;
    for (Index c = 0; c < channels; ++c) {
        sum += (a[c] - b[c]) * (a[c] - b[c]);
    }
    return sum;
}

double middle_value(std::vector<double>& values) {
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

/// The median distance between a fixed draw of the time points, times √(the median length). If most
/// points are equal, it is that of the unequal ones.
double default_alignment_sigma(const Samples& samples) {
    const Index channels = channels_of(samples);
    std::vector<double> lengths;
    Indices starts = {0};
    for (Index i = 0; i < samples.size(); ++i) {
        const Index length = std::ssize(item_at<SeriesRows>(samples, i)) / channels;
        lengths.push_back(static_cast<double>(length));
        starts.push_back(starts.back() + length);
    }
    std::vector<const double*> points;
    std::vector<double> squares;
    for (const Index at : Generator(0).choose(starts.back(), std::min<Index>(starts.back(), 500))) {
        const Index i = std::ranges::upper_bound(starts, at) - starts.begin() - 1;
        const double* const own = &item_at<SeriesRows>(samples, i)[(at - starts[i]) * channels];
        for (const double* const other : points) {
            squares.push_back(squared_gap(own, other, channels));
        }
        points.push_back(own);
    }
    if (!squares.empty() && middle_value(squares) == 0) {
        std::erase(squares, 0.0);
    }
    const double sigma =
        squares.empty() ? 1 : std::sqrt(middle_value(squares) * middle_value(lengths));
    if (!std::isnormal(sigma)) {
        fail("the series' values are too extreme for a default sigma: rescale them");
    }
    return sigma;
}

/// Fills in each step's last number, as `simd::align` describes it. The recurrence is the same, on
/// one triangle, and a row is scaled once it has reached the diagonal.
void measure_growth(std::span<double> steps, Index width, Index band, const Run& run) {
    const Index count = std::ssize(steps) / width;
    std::vector<double> above(count);
    std::vector<double> gaussians(round_up(count, simd::padding));
    double ratio = 1;
    for (Index i = 0; i < count; ++i) {
        if (i % 256 == 255) {
            run.check();
        }
        const Index begin = band > 0 ? std::max<Index>(i - band + 1, 0) : 0;
        for (Index j = begin; j < i; ++j) {
            gaussians[j - begin] = squared_gap(&steps[i * width], &steps[j * width], width - 1);
        }
        simd::exp(Values(gaussians).slice(0, round_up(i - begin, simd::padding)), -1);
        double entry = 0;
        double corner = begin > 0 ? ratio * above[begin - 1] : 0;
        for (Index j = begin; j < i; ++j) {
            const double weight =
                band > 0 ? 1 - static_cast<double>(i - j) / static_cast<double>(band) : 1;
            const double g = weight * gaussians[j - begin];
            const double up = ratio * above[j];
            const double local = g / (2 - g);
            const double carried = local * steps[(j + 1) * width - 1];
            entry = carried * entry +
                    (local * up + carried * corner); // the least that waits for the last
            above[j] = entry > 1e-305 ? entry : 0;
            corner = up;
        }
        above[i] = std::sqrt(1 + 2 * entry);
        steps[(i + 1) * width - 1] = ratio = 1 / above[i];
    }
}

void require_alignable(const Samples& samples, Index band) {
    const Index channels = channels_of(samples);
    for (Index i = 0; i < samples.size() && band == 0; ++i) {
        if (const Index length = std::ssize(item_at<SeriesRows>(samples, i)) / channels;
            length > longest_compared) {
            fail("series {} (numbered from 0) has {} steps, but global_alignment takes at most {} "
                 "without a band",
                 i, length, longest_compared);
        }
    }
}

std::string_view series_bytes(const Samples& samples, Index i) {
    const std::span<const double> values = item_at<SeriesRows>(samples, i);
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

StepSequence for_alignment(const Samples& samples, Index i, double sigma, Index band,
                           const Run& run) {
    const Index channels = channels_of(samples);
    const std::vector<double>& values = item_at<SeriesRows>(samples, i);
    StepSequence result{std::vector<double>(values.size() / channels * (channels + 1)), 1};
    for (Index k = 0; k < std::ssize(values); ++k) {
        const double scaled = values[k] / sigma / std::numbers::sqrt2;
        if (!(std::abs(scaled) < 1e140)) {
            fail("series {} (numbered from 0) has the value {}, which is too large beside a "
                 "sigma of {}",
                 i, values[k], sigma);
        }
        result.steps[k + k / channels] = scaled;
    }
    measure_growth(result.steps, channels + 1, band, run);
    return result;
}

Term build_global_alignment(KernelNode& k, const Builder& x) {
    if (k.arguments[0].index() == 0) {
        k.arguments[0] = default_alignment_sigma(x.samples());
    }
    const Index band = k.whole("band");
    const Index channels = channels_of(x.samples());
    const auto read = [band, sigma = k.number("sigma")](const Samples& samples, Index i,
                                                        const Run& run) {
        return for_alignment(samples, i, sigma, band, run);
    };
    const Builder scaled = as_sequences(
        k, x, "sigma",
        {[band](const Samples& samples) { require_alignable(samples, band); }, series_bytes, read});
    const SequenceMethod method{
        .width = channels + 1,
        .cell_cycles = 2.5 + static_cast<double>(channels) / 4,
        .band = band,
        .bound = {.magnitude = 1, .has_signs = false},
        .compare = [band](const simd::SequencePairs& pairs) { simd::align(pairs, band); }};
    return scaled.quantity("alignments", make_sequence_source(scaled.samples(), method));
}

} // namespace

const KernelType& types::global_alignment() {
    static const KernelType type{
        .name = "global_alignment",
        .formula = "on series: the normalised sum over all alignments; a band above 0 limits how "
                   "far they stray",
        .parameters = {{"sigma", Rule::measured, {}, Unit::pure}, {"band", Rule::whole, 0.0}},
        .domain = Domain::series,
        .build = build_global_alignment,
    };
    return type;
}

} // namespace detail

Kernel global_alignment(const GlobalAlignmentOptions& options) {
    return make_kernel(detail::types::global_alignment(), {detail::optional_argument(options.sigma),
                                                           static_cast<double>(options.band)});
}

} // namespace mercer
