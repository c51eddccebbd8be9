#include "solvers/qp/kernel_rows.hpp"

#include <algorithm>

namespace mercer::detail::qp {

namespace {

/// A cache of fewer rows would break the work into tiles too thin to be fast.
constexpr Index least_capacity = 24;
/// Rows up to this long stay in the processor's caches.
constexpr Index short_row = 4096;

Values retyped(Values memory, Precision precision) {
    return {memory.data, memory.bytes() / bytes_of(precision), precision};
}

} // namespace

KernelRows::KernelRows(const GramNode& gram, Indices samples, Precision precision, Values cache,
                       Run run)
    : gram_(&gram), run_(std::move(run)),
      columns_(gram, std::move(samples), Side::columns, precision),
      keeps_columns_(!is_offloaded(gram, run_) && columns_.bytes() <= run_.memory() * 3 / 4),
      cache_(retyped(cache, precision)), stride_(tile_stride(columns_.size())),
      capacity_(std::min(columns_.size(), cache_.size * 3 / 4 / stride_)) {
    if (capacity_ < std::min(least_capacity, columns_.size()) ||
        columns_.size() > longest_cached(gram, run_)) {
        capacity_ = 0;
    }
    slots_.assign(capacity_ > 0 ? columns_.size() : 0, -1);
}

KernelRows KernelRows::select(Indices positions) const {
    const Index used = std::ssize(owners_) * stride_;
    KernelRows part(*gram_, gather(columns_.samples(), positions), precision(),
                    cache_.slice(used, cache_.size - used),
                    run_.with_memory(run_.memory() - (keeps_columns_ ? columns_.bytes() : 0)));
    part.parent_ = this;
    part.in_parent_ = std::move(positions);
    return part;
}

KernelRows KernelRows::in_double() const {
    return {*gram_, columns_.samples(), Precision::f64, cache_, run_};
}

void KernelRows::release() {
    columns_ = Strip(*gram_, columns_.samples(), Side::columns, precision());
    has_packed_ = false;
}

Index KernelRows::longest_cached(const GramNode& gram, const Run& run) {
    if (is_offloaded(gram, run)) {
        return 0;
    }
    // Writing an entry to fresh memory and reading it back a few times takes about 10 cycles.
    const double cycles = gram.traits().cycles / (gram.bound().is_of_rounded_samples ? 2 : 1);
    return cycles > 10 ? gram.size() : short_row;
}

const Strip& KernelRows::packed_columns() {
    if (keeps_columns_ && !has_packed_) {
        columns_.keep(run_);
        has_packed_ = true;
    }
    return columns_;
}

void KernelRows::Excerpt::copy_to(Values target) const {
    row.visit([&]<typename T>(const T* entries) {
        std::ranges::transform(*columns, target.as<T>(), [=](Index c) { return entries[c]; });
    });
}

void KernelRows::copy_cached(std::vector<Request>& requests, Indices given) const {
    const auto columns = std::make_shared<const Indices>(std::move(given));
    if (!owners_.empty()) {
        const auto is_missing = [&](const Request& request) {
            return slots_[request.position] < 0;
        };
        const std::span hits(std::stable_partition(requests.begin(), requests.end(), is_missing),
                             requests.end());
        // Long rows come from main memory, which threads wait for better together.
        const bool defers = requests[0].instead != nullptr && columns_.size() <= short_row;
        run_.parallel(std::ssize(hits), defers ? 0 : 3.0 * static_cast<double>(columns->size()),
                      [&](Index k) {
                          Excerpt excerpt{row_in(slots_[hits[k].position]), columns};
                          if (defers) {
                              *hits[k].instead = std::move(excerpt);
                          } else {
                              excerpt.copy_to(hits[k].target);
                          }
                      });
        requests.resize(requests.size() - hits.size());
    }
    copy_from_parent(requests, *columns);
}

void KernelRows::copy_from_parent(std::vector<Request>& requests, IndexSpan columns) const {
    if (parent_ != nullptr && !requests.empty()) {
        for (Request& request : requests) {
            request.position = in_parent_[request.position];
        }
        parent_->copy_cached(requests, gather(in_parent_, columns));
    }
}

void KernelRows::compute(const std::vector<Request>& requests, const Strip& columns) const {
    Indices samples(requests.size());
    std::ranges::transform(requests, samples.begin(), &Request::sample);
    for_each_tile(*gram_, samples, columns, run_, [&](const Tile& tile) {
        for (Index r = 0; r < tile.rows; ++r) {
            tile.row(r).copy_to(
                requests[tile.first_row + r].target.slice(tile.first_column, tile.columns));
        }
    });
}

std::vector<KernelRows::Excerpt> KernelRows::block(IndexSpan positions, Values out,
                                                   Index stride) const {
    const Index size = std::ssize(positions);
    std::vector<Excerpt> excerpts(size);
    std::vector<Request> requests;
    requests.reserve(size);
    for (Index r = 0; r < size; ++r) {
        requests.push_back({positions[r], columns_.samples()[positions[r]],
                            out.slice(r * stride, size), &excerpts[r]});
    }
    copy_cached(requests, {positions.begin(), positions.end()});
    if (!requests.empty()) {
        // Two threads get equal shares of even a small block.
        const Index piece = tile_stride(divide_up(size, run_.threads()));
        compute(requests, Strip(*gram_, gather(columns_.samples(), positions), Side::columns,
                                precision(), piece));
    }
    return excerpts;
}

void KernelRows::claim_slots(IndexSpan positions) {
    const Index old = std::ssize(owners_);
    const Index fresh = std::min(std::ssize(positions), capacity_ - old);
    Indices slots = sequence(fresh, old);
    if (const Index evicted = std::ssize(positions) - fresh; evicted > 0) {
        Indices by_age = sequence(old);
        std::ranges::nth_element(by_age, by_age.begin() + evicted - 1, {},
                                 [&](Index slot) { return last_used_[slot]; });
        for (const Index slot : IndexSpan(by_age).first(evicted)) {
            slots_[owners_[slot]] = -1;
            slots.push_back(slot);
        }
    }
    owners_.resize(old + fresh);
    last_used_.resize(old + fresh);
    for (std::size_t k = 0; k < positions.size(); ++k) {
        owners_[slots[k]] = positions[k];
        slots_[positions[k]] = static_cast<std::int32_t>(slots[k]);
    }
}

void KernelRows::add_cached(IndexSpan positions, std::span<const double> amounts,
                            std::span<double> out) {
    constexpr Index chunk = 2048; // its sums stay in the first cache
    const std::vector<std::int32_t> slots = gather(slots_, positions);
    const Index size = columns_.size();
    const auto cycles = static_cast<double>(std::min(chunk, size) * std::ssize(slots));
    run_.parallel(divide_up(size, chunk), cycles, [&](Index piece) {
        run_.check();
        const Index first = piece * chunk;
        simd::accumulate(cache_.slice(first, cache_.size - first), stride_, slots, amounts,
                         out.subspan(first, std::min(chunk, size - first)));
    });
    for (const std::int32_t slot : slots) {
        last_used_[slot] = ++clock_;
    }
}

void KernelRows::combine(IndexSpan positions, std::span<const double> amounts,
                         std::span<double> out) {
    if (capacity_ == 0) {
        add_combination(gather(columns_.samples(), positions), amounts, packed_columns(), out,
                        run_);
        return;
    }
    Indices hits;
    Indices misses;
    for (Index k = 0; k < std::ssize(positions); ++k) {
        (slots_[positions[k]] >= 0 ? hits : misses).push_back(k);
    }
    add_cached(gather(positions, hits), gather(amounts, hits), out);

    for (Index first = 0; first < std::ssize(misses); first += capacity_) {
        const IndexSpan batch =
            IndexSpan(misses).subspan(first, std::min(capacity_, std::ssize(misses) - first));
        const Indices wanted = gather(positions, batch);
        claim_slots(wanted);
        std::vector<Request> requests;
        requests.reserve(wanted.size());
        for (const Index position : wanted) {
            requests.push_back({position, columns_.samples()[position], row_in(slots_[position])});
        }
        copy_from_parent(requests, sequence(std::ssize(in_parent_)));
        if (!requests.empty()) {
            compute(requests, packed_columns());
        }
        add_cached(wanted, gather(amounts, batch), out);
    }
}

} // namespace mercer::detail::qp
