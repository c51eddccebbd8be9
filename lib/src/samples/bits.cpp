// Dense rows of zeros and ones, which are kept as bits.

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/vectors.hpp>

namespace mercer::detail {

Samples bit_samples(std::vector<std::uint64_t> words, Index width) {
    const Index each = width > 0 && width < Index{1} << 40 ? words_for(width) : 0;
    if (each == 0 || std::ssize(words) % each != 0) {
        fail("{} words do not make whole samples of {} bits", words.size(), width);
    }
    for (Index last = each - 1; width % 64 != 0 && last < std::ssize(words); last += each) {
        words[last] &= (std::uint64_t{1} << width % 64) - 1;
    }
    const auto owner = std::make_shared<const std::vector<std::uint64_t>>(std::move(words));
    return make_samples(DenseRows{.width = width, .values = {}, .owner = owner, .bits = *owner},
                        std::ssize(*owner) / each);
}

Samples packed_if_binary(const Samples& samples) {
    if (samples.kind() != Samples::Kind::dense || samples.features() < 64 || samples.size() == 0) {
        return samples;
    }
    const Vectors x(samples);
    std::vector<double> room(x.room_size());
    std::vector<std::uint64_t> words;
    for (Index i = 0; i < x.size(); ++i) {
        const Index first = std::ssize(words);
        words.resize(first + words_for(x.width()));
        for (Index j = 0; const double value : x.row(i, room.data()).values) {
            if (value != 0 && value != 1) {
                return samples;
            }
            words[first + j / 64] |= static_cast<std::uint64_t>(value == 1) << j % 64;
            ++j;
        }
    }
    words.shrink_to_fit();
    return bit_samples(std::move(words), x.width());
}

} // namespace mercer::detail
