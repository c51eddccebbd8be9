#pragma once

#include <mercer/mercer.hpp>

#include <boost/test/unit_test.hpp>

#include <random>

namespace mercer::test {

using Result = boost::test_tools::assertion_result;

/// Seeded random data.
class Random {
public:
    explicit Random(std::uint64_t seed) : engine_(seed) {}

    Index whole(Index least, Index most);
    double uniform(double least = 0, double most = 1);
    arma::mat normal(Index rows, Index columns);
    /// Normal entries, of which about `density` are kept.
    arma::mat sparse(Index rows, Index columns, double density);

private:
    std::mt19937_64 engine_;
};

/// Overlapping Gaussian classes, labelled 0, 1, ….
struct Blobs {
    Blobs(std::uint64_t seed, Index size, Index features, Index classes, double spacing = 1.5);

    arma::mat x;
    std::vector<Label> y;
};

inline Control with_memory(Control control, Index bytes) {
    control.memory = bytes;
    return control;
}

/// Samples of one feature.
Samples points(const std::vector<double>& values);
Samples sparse_rows(const arma::mat& x);
/// k(aᵢ, bⱼ) for rows of `a` and `b`, one pair at a time.
using PairFunction = std::function<double(const arma::rowvec&, const arma::rowvec&)>;
arma::mat by_pairs(const arma::mat& a, const arma::mat& b, const PairFunction& k);

/// Same shape, and no difference above `tolerance` × max(1, the largest expected entry).
Result near(const arma::mat& actual, const arma::mat& expected, double tolerance);
Result near(double actual, double expected, double tolerance);
Result contains(std::string_view text, std::string_view part);
Result warns(const Model& model, std::string_view part);

/// Throws `Exception` with `part` in its message.
template <typename Exception = DataError>
Result throws(const std::function<void()>& call, std::string_view part) {
    try {
        call();
    } catch (const Exception& error) {
        return contains(error.what(), part);
    }
    return contains("nothing was thrown", part);
}

/// A folder that lasts as long as the object.
class Folder {
public:
    Folder();
    ~Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;

    std::string path(std::string_view name) const { return (root_ / name).string(); }
    /// Returns the path.
    std::string write(std::string_view name, std::string_view bytes) const;
    std::string read(std::string_view name) const;

private:
    std::filesystem::path root_;
};

/// Saves and loads.
Model reloaded(const Model& model, const Registry& registry = {});

/// Calls `check` with each instruction set in use.
void for_each_target(const std::function<void()>& check);

} // namespace mercer::test
