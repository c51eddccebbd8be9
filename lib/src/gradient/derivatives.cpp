#include "gradient/derivatives.hpp"

#include <map>

namespace mercer::detail {
namespace {

class BackwardPass {
public:
    explicit BackwardPass(const std::vector<Term>& variables) : sums_(variables.size(), Term(0)) {
        for (std::size_t k = 0; k < variables.size(); ++k) {
            positions_[{variables[k]->kind, variables[k]->slot}] = k;
        }
    }

    std::vector<Term> run(const Term& term) && {
        if (list(term)) {
            add(term, 1);
        }
        for (; !order_.empty(); order_.pop_back()) {
            const Term& own = order_.back();
            const Term slope = slopes_.at(own.operator->()).value();
            for (Index k = 0; k < std::ssize(own->operands); ++k) {
                if (list(own->operands[k])) {
                    add(own->operands[k], slope * own->operation->derivative(own, k));
                }
            }
        }
        return std::move(sums_);
    }

private:
    /// Whether `term` depends on a variable. Such operations are listed after their operands.
    bool list(const Term& term) {
        if (term->kind != Term::Kind::operation) {
            return positions_.contains({term->kind, term->slot});
        }
        if (!slopes_.contains(term.operator->())) {
            bool depends = false;
            for (const Term& operand : term->operands) {
                depends |= list(operand);
            }
            slopes_[term.operator->()] = depends ? std::optional(Term(0)) : std::nullopt;
            if (depends) {
                order_.push_back(term);
            }
        }
        return slopes_.at(term.operator->()).has_value();
    }

    void add(const Term& term, const Term& slope) {
        Term& sum = term->kind == Term::Kind::operation
                        ? slopes_.at(term.operator->()).value()
                        : sums_[positions_.at({term->kind, term->slot})];
        sum = sum + slope;
    }

    std::map<std::pair<Term::Kind, Index>, std::size_t> positions_;
    std::vector<Term> sums_;
    /// The result's derivative in each operation; none if that depends on no variable.
    std::map<const Term::Node*, std::optional<Term>> slopes_;
    std::vector<Term> order_;
};

} // namespace

std::vector<Term> derivatives(const Term& term, const std::vector<Term>& variables) {
    return BackwardPass(variables).run(term);
}

} // namespace mercer::detail
