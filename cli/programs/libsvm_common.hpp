#pragma once

#include "program.hpp"

#include <mercer/detail/number_text.hpp>
#include <mercer/detail/require.hpp>

#include <armadillo>

/// What the two programs with LIBSVM's interface share.
namespace mercer::cli::libsvm {

/// Splits off the leading options. Each takes a value, except `-q`.
struct Arguments {
    Arguments(int count, char** words) {
        int at = 1;
        for (; at < count && words[at][0] == '-' && words[at][1] != '\0'; ++at) {
            const std::string name = words[at] + 1;
            if (name == "q") {
                is_quiet = true;
            } else if (++at == count) {
                detail::fail<OptionError>("-{} needs a value", name);
            } else if (const auto value = detail::to_number<double>(words[at])) {
                const bool multiplies = name.starts_with('w') && options.contains(name);
                options[name] = multiplies ? options[name] * *value : *value;
            } else {
                detail::fail<OptionError>("-{} is '{}', but must be a finite number", name,
                                          words[at]);
            }
        }
        operands.assign(words + at, words + count);
    }

    /// Takes the option away, so that those left over are unknown.
    double take(const std::string& name, double preset) {
        const auto node = options.extract(name);
        return node ? node.mapped() : preset;
    }
    Index take_whole(const std::string& name, Index preset, Index most) {
        const double value = take(name, static_cast<double>(preset));
        if (value != std::floor(value) || value < 0 || value > static_cast<double>(most)) {
            detail::fail<OptionError>("-{} is {}, but must be a whole number from 0 to {}", name,
                                      value, most);
        }
        return static_cast<Index>(value);
    }
    void require_all_taken() const {
        if (!options.empty()) {
            detail::fail<OptionError>("unknown option: -{}", options.begin()->first);
        }
    }

    std::map<std::string, double> options;
    std::vector<std::string> operands;
    bool is_quiet = false;
};

inline double squared_correlation(const arma::vec& a, const arma::vec& b) {
    const arma::vec x = a - arma::mean(a);
    const arma::vec y = b - arma::mean(b);
    return std::pow(arma::dot(x, y), 2) / (arma::dot(x, x) * arma::dot(y, y));
}

inline int run(const std::function<int()>& work) {
    return start([&] {
        try {
            return work();
        } catch (const std::exception& error) {
            fmt::print(stderr, "ERROR: {}\n", error.what());
            return 1;
        }
    });
}

} // namespace mercer::cli::libsvm
