#include <utility>

#include <limpid/sweep/results.hpp>

namespace {

using namespace limpid;
using SweepResults = sweep::Results<float>;

/// A type without a reference stands for a temporary.
template <class Counts, class Results>
constexpr bool can_clean = requires {
    sweep::cleaned(std::declval<Counts>(), std::declval<Results>());
};

static_assert(can_clean<Csr<>&, SweepResults&>);
static_assert(can_clean<const CsrView<>&, const SweepResults&>);
static_assert(can_clean<AnyCounts, SweepResults&>);

static_assert(!can_clean<Csr<>&, SweepResults>);
static_assert(!can_clean<Csr<>&, const SweepResults>);
static_assert(!can_clean<AnyCounts&, SweepResults>);
static_assert(!can_clean<AnyCounts, SweepResults>);
static_assert(!can_clean<Csr<>, SweepResults&>);
static_assert(!can_clean<const Csr<>, SweepResults&>);
static_assert(!can_clean<CsrView<>, SweepResults&>);  // the view itself is borrowed, and not only its arrays
static_assert(!can_clean<Csr<>, SweepResults>);

}  // namespace
