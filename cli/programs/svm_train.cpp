// LIBSVM's svm-train, on Mercer's solver.
#include "libsvm_common.hpp"

#include <mercer/detail/data_files.hpp>
#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/front_end.hpp>
#include <mercer/detail/samples/storage.hpp>
#include <mercer/mercer.hpp>

namespace mercer::cli::libsvm {
namespace {
using namespace detail;

constexpr auto train_usage = R"(Usage: mercer-svm-train [options] training_set_file [model_file]
  -s TYPE     0 C-SVC (default), 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR
  -t KERNEL   0 linear, 1 polynomial, 2 RBF (default), 3 sigmoid, 4 precomputed
  -d DEGREE   default 3            -g GAMMA    default 1/(largest index)
  -r COEF0    default 0            -c COST     default 1
  -n NU       default 0.5          -p EPSILON  of SVR, default 0.1
  -e TOL      default 0.001        -m MB       working memory, default half of the machine's
  -b 0|1      probabilities        -wLABEL X   multiply the cost of a class, for C-SVC
  -v FOLDS    cross-validate       -h 0|1      accepted; the solver decides when to shrink
  -q          quiet
)";

class Trainer {
public:
    explicit Trainer(Arguments& in)
        : type_(in.take_whole("s", 0, 4)), kernel_type_(in.take_whole("t", 2, 4)),
          degree_(in.take_whole("d", 3, 1 << 30)), gamma_(in.take("g", 0)), coef0_(in.take("r", 0)),
          c_(in.take("c", 1)), nu_(in.take("n", 0.5)), epsilon_(in.take("p", 0.1)),
          tolerance_(in.take("e", 1e-3)), probability_(in.take_whole("b", 0, 1) == 1) {
        in.take_whole("h", 1, 1);
        if (in.options.contains("m")) {
            control_.memory = static_cast<Index>(std::min(in.take("m", 0), 1e9) * 0x1p20);
        }
        std::erase_if(in.options, [&](const auto& option) {
            const auto label = option.first.starts_with('w')
                                   ? to_number<std::int32_t>(option.first.substr(1))
                                   : std::nullopt;
            if (label) {
                class_weights_.try_emplace(*label, 1).first->second *= option.second;
            }
            return label.has_value();
        });
        if (type_ != 0 && !class_weights_.empty()) {
            fmt::print(stderr, "WARNING: -w is only for C-SVC, and is ignored\n");
            class_weights_.clear();
        }
    }

    void read(const std::string& path) {
        Dataset data = read_libsvm(path);
        if (data.targets.empty()) {
            fail("{}: has no labels", path);
        }
        targets_ = arma::vec(data.targets);
        const Index largest =
            data.samples.features() - 1 + *storage_if<SparseRows>(data.samples)->first_number;
        const double gamma =
            gamma_ != 0 ? gamma_ : 1 / static_cast<double>(std::max<Index>(largest, 1));
        kernel_ = kernel_type_ == 1 && degree_ == 0 ? constant()
                  : kernel_type_ == 1
                      ? polynomial({.degree = degree_, .gamma = gamma, .coef0 = coef0_})
                  : kernel_type_ == 2 ? rbf({.gamma = gamma})
                  : kernel_type_ == 3 ? sigmoid({.gamma = gamma, .coef0 = coef0_})
                  : kernel_type_ == 4 ? precomputed()
                                      : linear();
        samples_ = kernel_type_ == 4 ? as_precomputed(data.samples) : data.samples;
        if (type_ < 2) {
            number_classes();
        }
    }

    void cross_validate(Index folds) const {
        const arma::vec predicted = held_out_predictions(folds);
        if (type_ > 2) {
            fmt::print("Cross Validation Mean squared error = {:g}\nCross Validation Squared "
                       "correlation coefficient = {:g}\n",
                       arma::mean(arma::square(predicted - targets_)),
                       squared_correlation(predicted, targets_));
        } else {
            fmt::print("Cross Validation Accuracy = {:g}%\n",
                       100.0 * static_cast<double>(arma::accu(predicted == targets_)) /
                           static_cast<double>(targets_.n_elem));
        }
    }

    SvmModel train() const {
        const Model model = fit(sequence(samples_.size()));
        SvmState state = svm_state(model);
        if (probability_ &&
            type_ > 2) { // the scale of a Laplace law for the errors, without the wildest
            const arma::vec errors = arma::abs(held_out_predictions(5) - targets_);
            state.noise_scale =
                arma::mean(errors(arma::find(errors <= 5 * std::sqrt(2) * arma::mean(errors))));
        }
        if (probability_ && type_ == 2) {
            state.density_marks = density_marks(model);
        }
        return SvmModel(with_svm_state(model, std::move(state)));
    }

    /// The lines that LIBSVM prints for each function.
    void print_solutions(const SvmModel& model) const {
        const SvmState& state = svm_state(model);
        const Indices& starts = state.dual.starts;
        for (Index o = 0, first = 0, second = 1; o < state.dual.outputs(); ++o) {
            const Index support = starts[o + 1] - starts[o];
            const double total =
                arma::accu(arma::abs(arma::vec(state.dual.values.data() + starts[o], support)));
            const auto rows = static_cast<double>(
                type_ > 1 ? targets_.n_elem
                          : arma::accu(targets_ == static_cast<double>(first) ||
                                       targets_ == static_cast<double>(second)));
            const auto cost_of = [&](Label label) {
                return c_ * (class_weights_.contains(label) ? class_weights_.at(label) : 1);
            };
            fmt::print("optimization finished, #iter = {}\n", state.iterations[o]);
            if (type_ == 3 || (type_ == 0 && cost_of(first) == cost_of(second))) {
                fmt::print("nu = {:f}\n", total / (cost_of(first) * rows));
            } else if (type_ == 1) {
                fmt::print("C = {:f}\n", total / (nu_ * rows));
            } else if (type_ == 4) {
                fmt::print("epsilon = {:f}\n", *state.epsilon);
            }
            fmt::print("obj = {:f}, rho = {:f}\nnSV = {}, nBSV = {}\n", state.objectives[o],
                       (type_ < 2 ? 1 : -1) * model.intercepts()[o], support,
                       support - state.free_counts[o]);
            if (++second == std::ssize(names_)) {
                second = ++first + 1;
            }
        }
        if (type_ < 2) {
            fmt::print("Total nSV = {}\n", model.support_count());
        }
    }

private:
    /// The outliers' decision values fall into five equal groups, and so do the others'. A mark
    /// lies halfway across each group.
    std::vector<double> density_marks(const Model& model) const {
        const arma::vec values = arma::sort(model.expansion()(samples_, control_).as_col());
        const arma::uword below = arma::accu(values < 0);
        const arma::uword above = values.n_elem - below;
        if (below < 5 || above < 5) {
            fmt::print(stderr, "WARNING: under 5 decision values of one sign, which is too few for "
                               "probabilities\n");
            return {};
        }
        arma::vec edges(11, arma::fill::zeros);
        for (arma::uword k = 0; k < 5; ++k) {
            edges[k] = values[k * below / 5];
            edges[6 + k] = values[below - 1 + (k + 1) * above / 5];
        }
        return to_vector((edges.head(10) + edges.tail(10)) / 2);
    }
    /// By first appearance, except that 1 goes before −1. The numbers become the labels' names.
    void number_classes() {
        std::vector<double> order;
        for (const double label : targets_) {
            if (label != std::floor(label) || std::abs(label) >= 0x1p31) {
                fail("a label is {}, but classes must be 32-bit integers; -s 3 is regression",
                     label);
            }
            if (order.size() <= 1000 && std::ranges::count(order, label) == 0) {
                order.push_back(label);
            }
        }
        order = order == std::vector{-1.0, 1.0} ? std::vector{1.0, -1.0} : order;
        targets_.transform([&](double label) {
            return static_cast<double>(std::ranges::find(order, label) - order.begin());
        });
        std::map<Label, double> by_position;
        for (const double label : order) {
            if (const auto node = class_weights_.extract(static_cast<Label>(label))) {
                by_position[std::ssize(names_)] = node.mapped();
            }
            names_.push_back(std::to_string(static_cast<Label>(label)));
        }
        for (const auto& [label, weight] : class_weights_) {
            fmt::print(stderr, "WARNING: class label {} specified in weight is not found\n", label);
        }
        class_weights_ = by_position;
    }

    Labels labels(IndexSpan rows) const {
        const std::vector<double> own = gather(targets_, rows);
        return {{own.begin(), own.end()}, names_};
    }

    Model fit(IndexSpan rows) const {
        const Gram gram(kernel_, samples_.subset(rows));
        const std::vector<double> own = gather(targets_, rows);
        if (type_ < 2 && std::ranges::count(own, own[0]) == std::ssize(own)) {
            return single_class_machine(type_ == 0 ? "svc" : "nu-svc", gram, labels(rows),
                                        probability_);
        }
        std::map<Label, double> class_weights = class_weights_; // a fold may lack a class
        std::erase_if(class_weights,
                      [&](const auto& entry) { return std::ranges::count(own, entry.first) == 0; });
        switch (type_) {
        case 0:
            return Svc{.c = c_,
                       .tolerance = tolerance_,
                       .class_weights = class_weights,
                       .probability = probability_}
                .fit(gram, labels(rows), control_);
        case 1:
            return NuSvc{.nu = nu_, .tolerance = tolerance_, .probability = probability_}.fit(
                gram, labels(rows), control_);
        case 2:
            return OneClassSvm{.nu = nu_, .tolerance = tolerance_}.fit(gram, control_);
        case 3:
            return Svr{.c = c_, .epsilon = epsilon_, .tolerance = tolerance_}.fit(
                gram, gather(targets_, rows), control_);
        default:
            return NuSvr{.c = c_, .nu = nu_, .tolerance = tolerance_}.fit(
                gram, gather(targets_, rows), control_);
        }
    }

    arma::vec held_out_predictions(Index count) const {
        const Targets all =
            type_ < 2 ? Targets(labels(sequence(samples_.size()))) : to_vector(targets_);
        arma::vec predicted(targets_.n_elem);
        for (const auto& [training, validation] :
             make_folds(all, {.folds = std::min(count, samples_.size())})) {
            predicted(to_uvec(validation)) =
                fit(training).predict(samples_.subset(validation), control_);
        }
        return predicted;
    }

    Index type_, kernel_type_, degree_;
    double gamma_, coef0_, c_, nu_, epsilon_, tolerance_;
    bool probability_;
    std::map<Label, double> class_weights_;
    Control control_;
    Kernel kernel_ = linear();
    Samples samples_ = Samples::strings({});
    arma::vec targets_;
    std::vector<std::string> names_;
};

int train_main(Arguments in) {
    if (in.operands.empty() || in.operands.size() > 2) {
        std::fputs(train_usage, stderr);
        return 1;
    }
    Trainer trainer(in);
    const bool validates = in.options.contains("v");
    const Index folds = in.take_whole("v", 0, 1 << 30);
    in.require_all_taken();
    const std::string output =
        in.operands.size() > 1
            ? in.operands[1]
            : std::filesystem::path(in.operands[0]).filename().string() + ".model";
    if (std::error_code unknown; std::filesystem::is_regular_file(output, unknown) &&
                                 std::filesystem::equivalent(output, in.operands[0], unknown)) {
        fail<OptionError>("the model file '{}' is also the training file, which would be lost",
                          output);
    }
    trainer.read(in.operands[0]);
    if (validates) {
        trainer.cross_validate(folds);
        return 0;
    }
    require_writable(output);
    const SvmModel model = trainer.train();
    if (!in.is_quiet) {
        trainer.print_solutions(model);
        for (const std::string& warning : model.summary().warnings) {
            fmt::print("WARNING: {}\n", warning);
        }
    }
    if (!model.summary().converged) {
        fmt::print(stderr, "WARNING: not converged ({})\n", to_string(model.summary().stop_reason));
    }
    export_libsvm(model, output);
    return 0;
}

} // namespace
} // namespace mercer::cli::libsvm

int main(int count, char** words) {
    using namespace mercer::cli::libsvm;
    return run([&] { return train_main({count, words}); });
}
