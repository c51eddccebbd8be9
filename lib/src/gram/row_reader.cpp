#include <mercer/detail/dense/dense.hpp>
#include <mercer/detail/gram/gram_node.hpp>
#include <mercer/detail/require.hpp>
#include <mercer/gram_row_reader.hpp>

#include <list>

namespace mercer {

class GramRowReader::Cache {
public:
    Cache(Gram gram, Control control)
        : gram_(std::move(gram)), control_(std::move(control)),
          stride_(detail::tile_stride(gram_.size())),
          columns_(node(), detail::sequence(gram_.size()), detail::Side::columns,
                   detail::Precision::f64),
          places_(gram_.size(), by_age_.end()) {
        const detail::Run run = start_run(control_, node(), "reading rows",
                                          {.held = 40 * static_cast<double>(stride_)});
        const bool keeps_packs = columns_.bytes() <= run.memory() / 2 && !is_offloaded(node(), run);
        if (keeps_packs) {
            columns_.keep(run);
        }
        const Index room = run.memory() - (keeps_packs ? columns_.bytes() : 0);
        capacity_ = std::clamp<Index>(room / (8 * stride_ + 48), 1, gram_.size());
        rows_ = detail::Buffer(capacity_ * stride_, detail::Precision::f64);
    }

    arma::vec row(Index i) {
        detail::require_positions({&i, 1}, gram_.size());
        if (places_[i] == by_age_.end()) {
            // The slot has no owner until it is written, in case the kernel throws.
            if (std::ssize(by_age_) < capacity_) {
                by_age_.push_front({-1, std::ssize(by_age_)});
            } else if (const Index oldest = std::exchange(by_age_.front().owner, -1); oldest >= 0) {
                places_[oldest] = by_age_.end();
            }
            compute(i, values_in(by_age_.front()));
            by_age_.front().owner = i;
            places_[i] = by_age_.begin();
        }
        by_age_.splice(by_age_.end(), by_age_, places_[i]);
        return {static_cast<const double*>(values_in(by_age_.back()).data),
                static_cast<arma::uword>(gram_.size())};
    }

private:
    struct Slot {
        Index owner, number;
    };

    const detail::GramNode& node() const { return detail::impl(gram_); }
    detail::Values values_in(const Slot& slot) const {
        return rows_.values().slice(slot.number * stride_, stride_);
    }

    void compute(Index i, detail::Values out) const {
        using namespace detail;
        const Run run(control_);
        run.check();
        if (is_offloaded(node(), run)) {
            arma::mat column(out.as<double>(), gram_.size(), 1, false, true);
            fill_block(node(), columns_.samples(), {&i, 1}, column, run);
            return;
        }
        const auto pack = node().pack({&i, 1}, Side::rows, Precision::f64);
        // Each row would start the threads anew, so it must be ten times as costly to be shared
        // out.
        const double cycles = node().traits().cycles * static_cast<double>(columns_.count(0)) / 10;
        run.parallel(columns_.pieces(), cycles, [&](Index piece) {
            node().fill(*pack, *columns_.pack(piece),
                        out.slice(columns_.first(piece), tile_stride(columns_.count(piece))));
        });
    }

    Gram gram_;
    Control control_;
    Index stride_;
    detail::Strip columns_;
    Index capacity_ = 0;
    detail::Buffer rows_;
    std::list<Slot> by_age_; ///< The one that was read longest ago comes first.
    std::vector<std::list<Slot>::iterator>
        places_; ///< By sample; the list's end if it is not kept.
};

GramRowReader::GramRowReader(const Gram& gram, const Control& control)
    : cache_(std::make_unique<Cache>(gram, control)) {}
GramRowReader::GramRowReader(GramRowReader&& other) noexcept = default;
GramRowReader& GramRowReader::operator=(GramRowReader&& other) noexcept = default;
GramRowReader::~GramRowReader() = default;

arma::vec GramRowReader::row(Index i) { return cache_->row(i); }

} // namespace mercer
