#include "structured/symbols.hpp"

#include <mercer/detail/require.hpp>
#include <mercer/detail/samples/storage.hpp>

#include <boost/locale/encoding_utf.hpp>

namespace mercer::detail {

std::u32string symbols_of(const Samples& samples, Index i) {
    const auto* rows = storage_if<StringRows>(samples);
    if (rows == nullptr) {
        fail("the samples are {}, but a string kernel needs strings", describe(samples.kind()));
    }
    try {
        return boost::locale::conv::utf_to_utf<char32_t>(rows->texts[impl(samples).place(i)],
                                                         boost::locale::conv::stop);
    } catch (const boost::locale::conv::conversion_error&) {
        fail("string {} (numbered from 0) is not valid UTF-8", i);
    }
}

} // namespace mercer::detail
