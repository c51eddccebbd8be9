#include "support/support.hpp"

#include <mercer/detail/simd/simd.hpp>

#include <fstream>

namespace mercer::test {

Index Random::whole(Index least, Index most) {
    return std::uniform_int_distribution<Index>(least, most)(engine_);
}

double Random::uniform(double least, double most) {
    return std::uniform_real_distribution(least, most)(engine_);
}

arma::mat Random::normal(Index rows, Index columns) {
    std::normal_distribution<double> law;
    arma::mat result(rows, columns);
    return result.imbue([&] { return law(engine_); });
}

arma::mat Random::sparse(Index rows, Index columns, double density) {
    arma::mat result = normal(rows, columns);
    return result.transform([&](double value) { return uniform() < density ? value : 0; });
}

Blobs::Blobs(std::uint64_t seed, Index size, Index features, Index classes, double spacing) {
    Random random(seed);
    const arma::mat centres = random.normal(classes, features) * spacing / std::sqrt(features);
    x = random.normal(size, features);
    for (Index i = 0; i < size; ++i) {
        y.push_back(i < classes ? i : random.whole(0, classes - 1));
        x.row(i) += centres.row(y.back());
    }
}

Samples points(const std::vector<double>& values) { return Samples::dense(values, 1); }

Samples sparse_rows(const arma::mat& x) { return Samples::rows(arma::sp_mat(x)); }

arma::mat by_pairs(const arma::mat& a, const arma::mat& b, const PairFunction& k) {
    arma::mat result(a.n_rows, b.n_rows);
    for (arma::uword i = 0; i < a.n_rows; ++i) {
        const arma::rowvec row = a.row(i);
        for (arma::uword j = 0; j < b.n_rows; ++j) {
            result(i, j) = k(row, b.row(j));
        }
    }
    return result;
}

Result near(const arma::mat& actual, const arma::mat& expected, double tolerance) {
    Result result(arma::size(actual) == arma::size(expected) && actual.is_finite());
    if (!result) {
        result.message() << "not finite, or " << arma::size(actual) << " for "
                         << arma::size(expected);
    } else if (!expected.is_empty()) {
        const arma::uword at = arma::index_max(arma::vectorise(arma::abs(actual - expected)));
        const double error = std::abs(actual[at] - expected[at]);
        result = error <= tolerance * std::max(1.0, arma::abs(expected).max());
        result.message() << actual[at] << " for " << expected[at] << ", off by " << error;
    }
    return result;
}

Result near(double actual, double expected, double tolerance) {
    return near(arma::vec{actual}, arma::vec{expected}, tolerance);
}

Result contains(std::string_view text, std::string_view part) {
    Result result(text.find(part) != std::string_view::npos);
    result.message() << "no '" << part << "' in: " << text;
    return result;
}

Result warns(const Model& model, std::string_view part) {
    std::string all;
    for (const std::string& warning : model.summary().warnings) {
        all += warning + "\n";
    }
    return contains(all, part);
}

Folder::Folder()
    : root_(std::filesystem::temp_directory_path() /
            ("mercer-" + std::to_string(std::random_device()()))) {
    std::filesystem::create_directory(root_);
}

Folder::~Folder() { std::filesystem::remove_all(root_); }

std::string Folder::write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
}

std::string Folder::read(std::string_view name) const {
    std::ifstream stream(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(stream), {}};
}

Model reloaded(const Model& model, const Registry& registry) {
    const Folder folder;
    save(model, folder.path("model"), registry);
    return load(folder.path("model"), registry);
}

void for_each_target(const std::function<void()>& check) {
    const std::vector<std::string> targets = detail::simd::targets();
    for (auto target = targets.rbegin(); target != targets.rend(); ++target) { // the best one last
        detail::simd::use_target(*target);
        BOOST_TEST_REQUIRE(detail::simd::target() == *target);
        BOOST_TEST_CONTEXT(*target) { check(); }
    }
}

} // namespace mercer::test
