// Unusual fits, and predictions of one row at a time, beside LIBSVM's.
// Usage: bench_libsvm THREADS TRAINING_FILE TEST_FILE [START_OF_A_NAME]

#include "timing.hpp"

#include <mercer/detail/samples/vectors.hpp>
#include <mercer/mercer.hpp>

#include <fmt/format.h>
#include <svm.h>

namespace {
using namespace mercer;

struct Nodes {
    /// A precomputed row starts with its sample's number.
    Nodes(const Samples& samples, bool is_precomputed) : all(samples.size()) {
        const detail::Vectors x(samples);
        for (Index i = 0; i < x.size(); ++i) {
            if (is_precomputed) {
                all[i].push_back({0, static_cast<double>(i + 1)});
            }
            x[i].for_each(
                [&](Index j, double value) { all[i].push_back({static_cast<int>(j) + 1, value}); });
            all[i].push_back({-1, 0});
            rows.push_back(all[i].data());
        }
    }
    std::vector<std::vector<svm_node>> all;
    std::vector<svm_node*> rows;
};

struct Case {
    std::string name;
    Samples x;
    std::vector<double> y;
    int kernel_type = RBF;
    double gamma = 0.1;
    double c = 1;
    Control control = {};
};

/// Rows that each have `entries` numbers among `width` columns, where `skew` crowds them to the
/// left.
Case sparse_case(std::string name, arma::uword size, arma::uword entries, Index width,
                 double skew) {
    detail::SparseBuilder rows(width);
    std::vector<double> y;
    for (arma::uword i = 0; i < size; ++i, rows.end_row()) {
        y.push_back(static_cast<double>(i % 2));
        const arma::vec places =
            arma::pow(arma::randu(entries), skew + y.back()) * static_cast<double>(width);
        for (const double place : arma::vec(arma::unique(arma::floor(places)))) {
            rows.add(static_cast<Index>(place), 1 / std::sqrt(entries));
        }
    }
    return {std::move(name), rows.finish(), y, RBF, 1, 10};
}

Case blobs(std::string name, arma::uword size, arma::uword features, arma::uword classes,
           double spacing = 1) {
    const arma::mat centres = spacing * arma::randn(features, classes);
    arma::mat x = arma::randn(features, size);
    std::vector<double> y;
    for (arma::uword i = 0; i < size; ++i) {
        x.col(i) += centres.col(i % classes);
        y.push_back(static_cast<double>(i % classes));
    }
    return {std::move(name), Samples::columns(x), y};
}

Case with(Case own, int kernel_type, double gamma, double c, Control control = {}) {
    return {own.name, own.x, own.y, kernel_type, gamma, c, std::move(control)};
}

std::vector<Case> unusual_cases() {
    Case unscaled = blobs("unscaled features", 3000, 10, 2, 0.5);
    unscaled.x = Samples::rows(
        arma::mat(unscaled.x.to_matrix() * arma::diagmat(arma::logspace(-1, 2, 10)) + 1e3));
    return {
        blobs("20 samples", 20, 4, 2, 0.5),
        blobs("150 samples, 3 classes", 150, 4, 3),
        with(blobs("C = 100,000", 1000, 5, 2, 0.5), RBF, 0.1, 1e5),
        with(blobs("linear", 5000, 20, 2, 0.2), LINEAR, 1, 1),
        with(blobs("polynomial", 5000, 20, 2, 0.2), POLY, 0.05, 1),
        with(unscaled, RBF, 1e-4, 100),
        blobs("100 classes", 5000, 20, 100),
        blobs("300 classes", 3000, 20, 300),
        with(blobs("precomputed", 4000, 20, 2, 0.2), PRECOMPUTED, 0.1, 1),
        sparse_case("a million sparse columns", 3000, 60, 1'000'000, 5),
        sparse_case("long sparse rows: 100 of 10,000 entries", 100, 10'000, 1'000'000, 1),
        sparse_case("long sparse rows: 10 of 300,000 entries", 10, 300'000, 10'000'000, 1),
        with(blobs("one thread", 10'000, 20, 2, 0.2), RBF, 0.1, 1, {.threads = 1}),
        with(blobs("a budget of 10 MB", 10'000, 100, 2, 0.1), RBF, 0.01, 1, {.memory = 10 << 20})};
}

/// With `test`, times single predictions instead of the fit.
std::string measure(Case own, Index threads, const std::optional<Samples>& test = {}) {
    own.control.threads = own.control.threads.value_or(threads);
    const bool is_precomputed = own.kernel_type == PRECOMPUTED;
    const Kernel kernel = own.kernel_type == RBF    ? rbf({.gamma = own.gamma})
                          : own.kernel_type == POLY ? polynomial({.gamma = own.gamma})
                          : is_precomputed          ? precomputed()
                                                    : linear();
    const Samples vectors =
        is_precomputed ? Samples::rows(Gram(rbf({.gamma = own.gamma}), own.x).matrix()) : own.x;
    own.x = is_precomputed ? Samples::precomputed(vectors.to_matrix()) : own.x;
    Nodes nodes(vectors, is_precomputed);
    const svm_problem problem{static_cast<int>(own.y.size()), own.y.data(), nodes.rows.data()};
    const svm_parameter parameter{
        C_SVC,   own.kernel_type,
        3,       own.gamma,
        1,       static_cast<double>(own.control.memory.value_or(2000 << 20) >> 20),
        1e-3,    own.c,
        0,       nullptr,
        nullptr, 0,
        0,       1,
        0};
    std::optional<SvcModel> ours;
    std::shared_ptr<svm_model> theirs;
    std::vector<double> seconds = bench::best_times(
        {[&] {
             ours =
                 Svc{.c = own.c}.fit(Gram(kernel, own.x), Labels::from_numbers(own.y), own.control);
         },
         [&] {
             theirs.reset(svm_train(&problem, &parameter),
                          [](svm_model* model) { svm_free_and_destroy_model(&model); });
         }},
        own.y.size() < 1000 && own.x.kind() == Samples::Kind::dense ? 100 : 1);

    const detail::Indices some = detail::spread(test.value_or(own.x).size(), test ? 500 : 100);
    const Samples queries = test.value_or(own.x).subset(some);
    const Nodes query_nodes(test.value_or(vectors).subset(some), is_precomputed);
    arma::vec mine(queries.size());
    arma::vec others(queries.size());
    const auto each = [&](arma::vec& out, const std::function<double(Index)>& predict) {
        return [&out, predict] { out.imbue([&, i = Index{0}]() mutable { return predict(i++); }); };
    };
    const std::vector<double> predicting = bench::best_times(
        {each(mine,
              [&](Index i) {
                  return static_cast<double>(ours->predict(queries.subset(std::array{i}))[0]);
              }),
         each(others, [&](Index i) { return svm_predict(theirs.get(), query_nodes.rows[i]); })},
        test ? 10 : 0);
    if (test) {
        seconds = {predicting[0] / static_cast<double>(mine.n_elem),
                   predicting[1] / static_cast<double>(mine.n_elem)};
    }
    return fmt::format(R"({{"name": "{}", "ours": {}, "theirs": {}, "agreement": {}}})", own.name,
                       seconds[0], seconds[1],
                       arma::mean(arma::conv_to<arma::vec>::from(mine == others)));
}

} // namespace

int main(int count, char** arguments) {
    svm_set_print_string_function([](const char*) {});
    arma::arma_rng::set_seed(1);
    const Index threads = std::stoi(arguments[1]);
    const Dataset train = read_libsvm(arguments[2]);
    std::vector<std::string> results = {
        measure({"predicting one row of `satimage`", train.samples, train.targets, RBF, 1, 16},
                threads, read_libsvm(arguments[3]).samples)};
    for (const Case& own : unusual_cases()) {
        if (count < 5 || own.name.starts_with(arguments[4])) {
            results.push_back(measure(own, threads));
        }
    }
    fmt::print(R"({{"results": [{}]}})", fmt::join(results, ", "));
}
