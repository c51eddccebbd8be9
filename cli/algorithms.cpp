#include "algorithms.hpp"

#include <mercer/algorithms.hpp>
#include <mercer/detail/dense.hpp>
#include <mercer/detail/kernel_table.hpp>
#include <mercer/detail/learners.hpp>
#include <mercer/detail/options.hpp>
#include <mercer/detail/require.hpp>

namespace mercer::cli {
using namespace detail;

namespace {

template <typename Options> Learner learner_from(const Flags& flags) {
    return read_options<Options>(flags);
}

Model fit_supervised(Job& job) {
    const Targets targets = job.targets();
    return fit_learner(job.learner(targets), job.gram(), targets, job.weights, {}, job.control);
}

Model fit_ridge(Job& job) {
    const auto options = read_options<KernelRidge>(job.flags);
    const arma::mat& targets = job.views[0].targets.numbers;
    if (!job.flags.has("lambda-path")) {
        return options.fit(job.gram(), targets, job.weights, job.control);
    }
    const RidgePath path = options.path(
        job.gram(), targets, parse_values("lambda-path", job.flags.required("lambda-path")),
        job.weights, job.control);
    job.findings.add("lambdas", path.lambdas);
    job.findings.add("leave_one_out_rmse", to_vector(arma::sqrt(arma::vec(path.errors))));
    return path.best;
}

template <typename Options> Model fit_weighted(Job& job) {
    return read_options<Options>(job.flags).fit(job.gram(), job.weights, job.control);
}

Model fit_pca(Job& job) { return read_options<KernelPca>(job.flags).fit(job.gram(), job.control); }

Model fit_cca(Job& job) {
    return read_options<KernelCca>(job.flags).fit(job.gram(0), job.gram(1), job.control);
}

Model fit_ica(Job& job) {
    auto options = read_options<KernelIca>(job.flags);
    options.contrast =
        job.flags.choice<Contrast>("contrast", {{"kgv", Contrast::kgv}, {"kcca", Contrast::kcca}})
            .value_or(options.contrast);
    if (job.flags.has("kernel")) {
        options.kernel = job.kernels[0];
    }
    return options.fit(job.views[0].samples, job.control);
}

std::vector<std::vector<double>> nested_lists(const arma::mat& matrix) {
    std::vector<std::vector<double>> rows;
    matrix.each_row([&](const arma::rowvec& row) { rows.push_back(to_vector(row)); });
    return rows;
}

void describe_svm(const Model& model, Report& report) {
    report.add("support_vectors", SvmModel(model).support_count());
    if (!model.summary().approximation_error) {
        report.add("margin_vectors", std::ssize(SvmModel(model).margin_rows()));
    }
    if (model.classes().empty()) {
        report.add("epsilon", SvrModel(model).epsilon());
    }
}

void describe_ridge(const Model& model, Report& report) {
    report.add("lambda", RidgeModel(model).lambda());
}

void describe_logistic(const Model& model, Report& report) {
    report.add("gradient_norm", LogisticModel(model).gradient_norm());
}

void describe_pca(const Model& model, Report& report) {
    const PcaModel pca(model);
    report.add("eigenvalues", pca.eigenvalues());
    report.add("explained_variance_ratios", pca.explained_variance_ratios());
    report.add("residuals", pca.residuals());
}

void describe_kmeans(const Model& model, Report& report) {
    report.add("clusters", std::ssize(model.classes()));
}

void describe_cca(const Model& model, Report& report) {
    const CcaModel cca(model);
    report.add("kernel2", short_text(cca.second_expansion().kernel()));
    report.add("correlations", cca.correlations());
    report.add("held_out_correlations", cca.held_out_correlations());
}

void describe_ica(const Model& model, Report& report) {
    report.add("unmixing", nested_lists(IcaModel(model).unmixing()));
    report.add("mixing", nested_lists(IcaModel(model).mixing()));
}

} // namespace

const std::vector<AlgorithmRow>& algorithm_rows() {
    using enum TargetKind;
    static const std::vector<AlgorithmRow> rows = {
        {"svc",
         {"c", "weights", "class-weights", "probability"},
         classes,
         learner_from<Svc>,
         fit_supervised,
         describe_svm},
        {"nu-svc",
         {"nu", "weights", "class-weights", "probability"},
         classes,
         learner_from<NuSvc>,
         fit_supervised,
         describe_svm},
        {"svr",
         {"c", "epsilon", "weights"},
         quantities,
         learner_from<Svr>,
         fit_supervised,
         describe_svm},
        {"nu-svr",
         {"c", "nu", "weights"},
         quantities,
         learner_from<NuSvr>,
         fit_supervised,
         describe_svm},
        {"one-class", {"nu", "weights"}, none, nullptr, fit_weighted<OneClassSvm>, describe_svm},
        {"ridge",
         {"lambda", "lambda-path", "no-intercept", "weights"},
         quantities,
         learner_from<KernelRidge>,
         fit_ridge,
         describe_ridge},
        {"logistic",
         {"c", "weights", "class-weights", "probability"},
         classes,
         learner_from<KernelLogistic>,
         fit_supervised,
         describe_logistic},
        {"pca", {"components"}, none, nullptr, fit_pca, describe_pca},
        {"kmeans",
         {"clusters", "restarts", "weights"},
         none,
         nullptr,
         fit_weighted<KernelKMeans>,
         describe_kmeans},
        {"cca", {"components", "kappa", "with", "kernel2"}, none, nullptr, fit_cca, describe_cca},
        {"ica",
         {"components", "kappa", "restarts", "contrast"},
         none,
         nullptr,
         fit_ica,
         describe_ica},
    };
    return rows;
}

const AlgorithmRow& algorithm_row(std::string_view name) {
    std::vector<std::string> names;
    for (const AlgorithmRow& row : algorithm_rows()) {
        if (row.name == name) {
            return row;
        }
        names.push_back(row.name);
    }
    fail<OptionError>("--algorithm is '{}', but must be one of {}", name, fmt::join(names, ", "));
}

std::vector<Flag> algorithm_flags() {
    std::vector<Flag> flags = {
        {"c", "X", "the cost of an error (default 1)"},
        {"nu", "X", "the most of the samples that may be errors, as a part (default 0.5)"},
        {"epsilon", "X", "the half-width of the tube (default 0.1)"},
        {"lambda", "X", "the penalty (default 1)"},
        {"lambda-path", "VALUES",
         "choose lambda by leave-one-out error, from a list or from LOW:HIGH:COUNT"},
        {"no-intercept", nullptr, "fit no constant term"},
        {"probability", nullptr, "give the model class probabilities"},
        {"components", "N", "how many to find (default 2, or all for ica)"},
        {"clusters", "N", "how many to find (default 8)"},
        {"restarts", "N", "how many starts to try (default 10, or 3 for ica)"},
        {"with", "FILE", "the second view, row for row"},
        {"kernel2", "KERNEL", "the second view's kernel (default: the first's)"},
        {"kappa", "X", "the regularisation (default 0.001, or by the number of samples for ica)"},
        {"contrast", "NAME", "kgv (the default) or kcca"},
        {"weights", "FILE", "sample weights, one a line"},
        {"class-weights", "LIST", "'balanced', or weights by label, such as 1=5,-1=0.5"},
    };
    for (Flag& flag : flags) {
        std::vector<std::string> users;
        for (const AlgorithmRow& row : algorithm_rows()) {
            if (std::ranges::count(row.flags, flag.name) > 0) {
                users.push_back(row.name);
            }
        }
        flag.help += fmt::format("; for {}", fmt::join(users, ", "));
    }
    return flags;
}

} // namespace mercer::cli
