#pragma once

#include <mercer/detail/gram/gram_node.hpp>

namespace mercer::detail {

/// Keeps the pair quantities of one collection of samples, so that Grams whose kernels differ only
/// in their profiles, such as RBF kernels of several widths, compute them once between them.
class SharedQuantities {
public:
    explicit SharedQuantities(Samples samples) : samples_(std::move(samples)) {}

    /// The Gram of `kernel`. It reads the kept quantities, which are first replaced if they are not
    /// its own; or it is an ordinary one, if they are cheap or would not fit the run's memory.
    /// `release` is called before they are replaced, and must end the Grams given so far.
    Gram gram(const Kernel& kernel, const Run& run, const std::function<void()>& release);
    Index bytes() const { return bytes_; }

    struct Tables;

private:
    Samples samples_;
    std::string signature_;
    std::shared_ptr<const Tables> tables_;
    Index bytes_ = 0;
};

} // namespace mercer::detail
