#pragma once

#include <mercer/detail/run/values.hpp>

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mercer::detail {

struct Operation;
namespace onnx {
class Tensor;
}

/// An elementwise formula as data: a tree of operations over pair quantities, parameters and
/// constants. It is immutable, and a subterm that is used twice is held, and computed, once.
class Term {
public:
    enum class Kind { constant, parameter, quantity, operation };

    struct Node {
        Kind kind;
        double value = 0; ///< Of a constant.
        Index slot = 0;   ///< Of a parameter or a quantity, in its Program.
        const Operation* operation = nullptr;
        std::vector<Term> operands = {};
    };

    Term(double constant);
    Term(const Operation& operation, std::vector<Term> operands);
    static Term parameter(Index slot) { return Term(Node{.kind = Kind::parameter, .slot = slot}); }
    static Term quantity(Index slot) { return Term(Node{.kind = Kind::quantity, .slot = slot}); }

    const Node* operator->() const { return node_.get(); }

    friend Term operator+(const Term& a, const Term& b) { return sum(a, b); }
    friend Term operator*(const Term& a, const Term& b) { return product(a, b); }
    friend Term operator/(const Term& a, const Term& b) { return quotient(a, b); }
    friend Term operator-(const Term& a) { return -1.0 * a; }
    friend Term operator-(const Term& a, const Term& b) { return a + -b; }

private:
    explicit Term(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
    // These leave out constant zeros and ones, of which derivatives are full.
    static Term sum(const Term& a, const Term& b);
    static Term product(const Term& a, const Term& b);
    static Term quotient(const Term& a, const Term& b);

    std::shared_ptr<const Node> node_;
};

/// The other operations, under their names in formulas.
namespace math {
Term exp(const Term& x);
Term sqrt(const Term& x);
Term tanh(const Term& x);
Term log1p(const Term& x);
Term sign(const Term& x);
Term cas(const Term& x);        ///< cos x + sin x
Term reciprocal(const Term& x); ///< 1/x, or 0 where x is 0
Term power(const Term& x, Index degree);
Term share(const Term& a, const Term& b); ///< a / (a + b), or 1 where the sum is 0
} // namespace math

/// Where some values lie, and the most that computing them in float loses.
struct Interval {
    double low, high, error;

    double magnitude() const { return std::max(-low, high); }
};

/// One row of the table of operations: all that any use of a formula needs to know of it.
struct Operation {
    std::string_view name;
    /// 1, or 2 if the second operand may be an array too. Otherwise a second one is a whole number.
    Index arrays;
    /// An expression in C, and so in CUDA and OpenCL, with {0} and {1} for the operands. It may
    /// call the functions of `common.cl`.
    std::string_view source;
    onnx::Tensor (*in_onnx)(const onnx::Tensor& a, const onnx::Tensor& b);
    double (*value)(double a, double b);
    /// a = operation(factor·a, b), with SIMD. The factor is 1 unless it `takes_factor`.
    void (*apply)(Values a, Values b, double factor, double constant);
    /// An error that is not finite means that it is computed in double only.
    Interval (*bound)(Interval a, Interval b);
    /// The derivative of `result` in one of its operands.
    Term (*derivative)(const Term& result, Index operand);
    double cycles; ///< A rough cost for one entry.
    bool takes_factor = false;
    bool has_domain = false; ///< Whether a bounded operand can give a value that is not finite.
};

namespace operations {
extern const Operation add, multiply, divide, share, power, exp, sqrt, tanh, log1p, cas, reciprocal;
extern const Operation log, abs, sign, sin, cos, asin, acos, atan, min, max, real_power;
extern const Operation log_size; ///< log |a|, or 0 where a is 0
/// a, or 0 if it is a rounding error from 0 beside the size b.
extern const Operation snap_to_zero;
/// a, or ±1 if it is a rounding error from that.
extern const Operation snap_to_one;
std::span<const Operation* const> table();
} // namespace operations

/// A result for each subterm, from those of its operands. One that is shared is visited once.
template <typename Result, typename Visit>
Result fold_term(const Term& term, const Visit& visit, std::map<const Term::Node*, Result>& done) {
    if (const auto found = done.find(term.operator->()); found != done.end()) {
        return found->second;
    }
    std::vector<Result> operands;
    for (const Term& operand : term->operands) {
        operands.push_back(fold_term(operand, visit, done));
    }
    return done.emplace(term.operator->(), visit(term, operands)).first->second;
}

/// The value of `term`, in double, one number at a time.
double evaluate(const Term& term, std::span<const double> quantities,
                std::span<const double> parameters);
/// The derivative in `variable`, which is a parameter or a quantity.
Term differentiate(const Term& term, const Term& variable);
/// The same term with each quantity and parameter replaced by what these give for its slot.
Term substitute(const Term& term, const std::function<Term(Index slot)>& quantity,
                const std::function<Term(Index slot)>& parameter = Term::parameter);
/// The same term, in which equal subterms are one.
Term share_subterms(const Term& term);
/// Whether any of its operations `has_domain`.
bool has_domain(const Term& term);

/// For a term of one quantity, which lies from 0 to `largest`: a value from which on the term is
/// surely no larger in size than `negligible`. It is infinite if there is none.
double reach_of(const Term& term, std::span<const double> parameters, double largest,
                double negligible);

struct GeneratedSource {
    std::string text;
    std::vector<double> numbers;
};

/// C statements that write each term to the array `values`, from an array `q` of quantities and an
/// array `p` of the numbers. Their type is named `real`. Whatever has no quantity in it becomes one
/// of the numbers, so the text stays the same when the parameters change.
GeneratedSource generate_source(const std::vector<Term>& terms, std::span<const double> parameters);

} // namespace mercer::detail
