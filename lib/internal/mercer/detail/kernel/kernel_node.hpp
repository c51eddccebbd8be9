#pragma once

#include <mercer/detail/access.hpp>
#include <mercer/kernel.hpp>

#include <limits>
#include <variant>

namespace mercer::detail {

class Builder;
struct KernelNode;
class Generator;
class Run;
class Term;

using Numbers = std::vector<double>;
using ColumnNames = std::vector<std::string>;
/// A parameter's value. The first alternative stands for one that is not given.
using Argument =
    std::variant<std::monostate, double, std::string, Numbers, std::vector<Numbers>, ColumnNames>;

/// What a parameter may be.
enum class Rule {
    number,
    positive,
    whole,     ///< From 0.
    counting,  ///< From 1.
    gamma,     ///< Positive; or "scale", or else not given, for `default_gamma` of the samples.
    sigma,     ///< Another way to give `gamma`, as 1/(2σ²); never stored.
    measured,  ///< Positive; or not given, for a value that the kernel's `build` finds from the
               ///< samples.
    name,      ///< A string.
    positions, ///< A list of whole numbers, or of the names of a table's columns.
    scales,    ///< A positive number for each feature, or not given. Each is a parameter.
    matrix,    ///< A square list of lists.
    rows,      ///< A list of lists, all of one length.
    list,      ///< A list of numbers, which may be left out.
    /// A number that the user has named. It is learned in its logarithm if it starts above 0, and
    /// otherwise as it is.
    declared,
    /// A list of lists, whose entries have gradients. With a unit, they are learned as they are.
    projection,
};

/// What a continuous parameter measures, from which learning finds its natural size.
enum class Unit {
    none,              ///< It is not continuous, and is not learned.
    multiple,          ///< Of the kernel's values.
    pure,              ///< A shape, with no unit.
    length,            ///< A Euclidean distance between samples.
    per_square_length, ///< It multiplies the square of one.
    per_length,        ///< It multiplies a sum of distances along the features.
    per_overlap,       ///< It multiplies a dot product.
    period,
    feature_length, ///< A distance along one feature.
    projection,     ///< It multiplies one feature.
};

struct ParameterSpec {
    std::string_view name;
    Rule rule;
    Argument preset = {};
    Unit unit = Unit::none;
    double most = std::numeric_limits<double>::infinity(); ///< Learning keeps under this.
};

/// What a kernel's samples must be.
enum class Domain {
    vectors,
    non_negative_vectors,
    strings,
    graphs,
    series,
    precomputed,
    anything,
    parts
};

/// What a kernel is, for the methods that have a closed form on some.
enum class Form {
    other,
    linear,      ///< x·z
    gaussian,    ///< exp(−gamma·‖x − z‖²)
    rescaling,   ///< Its operand, in other units of the features or of its values.
    frequencies, ///< A map of Fourier features, whose basis holds no samples.
};

/// By Bochner's theorem, a shift-invariant kernel is k(x, x)·E[cos ω·(x − z)] for some law of ω.
struct SpectralLaw {
    /// Adds a draw to `omega`. It is null unless the kernel is shift-invariant when its operands
    /// are.
    void (*add_frequency)(const KernelNode& node, std::span<double> omega, Generator& random,
                          const Run& run) = nullptr;
    /// k(x, x). Null means the product of the operands', or 1 with none.
    double (*mass)(const KernelNode& node) = nullptr;
};

/// One row of the table of kernels. Validation, the text form, parameter paths and help all work
/// from this description, so a kernel's own code is only its formula.
struct KernelType {
    std::string_view name;
    std::string_view formula;
    std::vector<ParameterSpec> parameters = {};
    Index operands = 0;
    Domain domain = Domain::vectors;
    Form form = Form::other;
    /// Whether it holds a user's function, which its first parameter names.
    bool has_callable = false;
    /// Whether it only shifts and scales each feature, by its `centres` and `scales`.
    bool is_scaling = false;
    /// Whether scaling the features by default would be wrong for it: it needs their own origin,
    /// its parameters are in their units, or it scales them itself.
    bool keeps_units = false;
    /// How often each operand is compiled, which counts towards the limit on terms.
    Index compilations = 1;
    /// Gives the kernel's values on the builder's samples. `gamma` is resolved by then. Operands go
    /// through `Builder::compile`, which resolves them in place.
    Term (*build)(KernelNode& node, const Builder& builder) = nullptr;
    SpectralLaw spectral_law = {};
    /// Whether it is positive semidefinite if its operands are. Null means always.
    bool (*is_valid)(const KernelNode& node) = nullptr;
    /// Throws OptionError for what the rules alone do not catch.
    void (*check)(const KernelNode& node) = nullptr;
    /// For a type with a notation of its own: its text, and how tightly that binds.
    std::string (*format)(const KernelNode& node) = nullptr;
    int precedence = call_precedence;

    static constexpr int call_precedence = 9;
};

/// The base of a user's function or formula, which each type of kernel holds in its own form.
struct UserFunction {
    Index identity = 0; ///< Of this function, among all that the process has had.
};

struct KernelNode {
    const KernelType* type = nullptr;
    std::vector<Argument> arguments; ///< One for each of the type's parameters.
    std::vector<Kernel> operands;
    std::shared_ptr<const UserFunction> callable;
    Index depth = 1;
    Index terms = 1;
    /// A bit for each argument that was not given, and has got its value from the samples.
    std::uint32_t measured = 0;
    std::uint32_t spanned = 0; ///< Likewise for those that were given as a rule, such as `median`.
    /// What `build` has computed of its samples, for a later Program on some of the same ones.
    std::shared_ptr<const void> memo = {};

    const Argument& argument(std::string_view name) const;
    template <typename T> const T& get(std::string_view name) const {
        return std::get<T>(argument(name));
    }
    double number(std::string_view name) const { return get<double>(name); }
    Index whole(std::string_view name) const { return static_cast<Index>(number(name)); }
};

/// The limits on one expression. They keep every walk over it off the end of the stack.
inline constexpr Index max_kernel_depth = 64;
inline constexpr Index max_kernel_terms = 4096;

/// Checks the arguments, given in the order of the type's parameters, and fills in presets.
/// Throws OptionError.
Kernel make_kernel(const KernelType& type, std::vector<Argument> arguments,
                   std::vector<Kernel> operands = {},
                   std::shared_ptr<const UserFunction> callable = {});

/// `Kernel::parameters`, and then each entry of each projection, column by column. Positions among
/// a kernel's parameters are in this list.
std::vector<Kernel::Parameter> flat_parameters(const Kernel& kernel);
/// A resolved kernel with other values for all of those.
Kernel with_parameters(const Kernel& kernel, std::span<const double> values);
/// The positions in that list that `path` names: one, or all the entries of a list or a matrix.
/// Throws OptionError if there are none.
std::vector<Index> find_parameters(const Kernel& kernel, std::string_view path);

/// What a kernel knows of one of its parameters, beyond its value.
struct ParameterFacts {
    const ParameterSpec* spec;
    bool is_given;  ///< Whether the user chose its value, which is neither a preset nor measured.
    bool is_number; ///< Whether they gave it as a number, and not as a rule such as `median`.
    /// For a scale that is tied to an earlier one of its group: how far before it that is.
    Index follows = 0;
};
/// For each of `flat_parameters`.
std::vector<ParameterFacts> parameter_facts(const Kernel& kernel);
/// A copy in which the width at `path` will span the gaps between neighbouring training samples.
Kernel with_neighbour_width(const Kernel& kernel, std::string_view path);

/// Whether `path` names any parameter.
bool has_parameter(const Kernel& kernel, std::string_view path);

/// Whether `test` holds for the type of any kernel or rule in the expression.
bool any_part(const Kernel& kernel, bool (*test)(const KernelType& type));
/// The form of what lies under any rules that only rescale it.
Form core_form(const Kernel& kernel);
/// The parts of the expression that hold a user's function, from left to right.
std::vector<Kernel> user_kernels(const Kernel& kernel);
/// A key that two kernels share only if they are the same: the text, and which functions it names.
std::string identity_of(const Kernel& kernel);

inline Argument optional_argument(const std::optional<double>& value) {
    return value ? Argument(*value) : Argument();
}

/// Those of a number, a list, or a matrix column by column.
Numbers entries_of(const Argument& argument);
Argument to_argument(const arma::Mat<double>& matrix);
arma::Mat<double> to_matrix(const Argument& argument);

/// The text form with its long lists left out, for a message.
std::string brief_text(const Kernel& kernel);
std::string format_argument(const Argument& argument);
/// `name(operands, parameter=value, …)`.
std::string format_call(const KernelNode& node);

} // namespace mercer::detail
