// The one compiled copy of each job that jobs.hpp lists.

#include "jobs.hpp"

namespace limpid {

template decltype(study::sweep<>) study::sweep<>;
template decltype(study::join<>) study::join<>;
template decltype(study::integrate<>) study::integrate<>;
template decltype(study::reference_of<>) study::reference_of<>;
template decltype(study::apply<>) study::apply<>;
template decltype(study::decode<>) study::decode<>;
template decltype(study::evaluate<>) study::evaluate<>;
template decltype(study::tables<>) study::tables<>;
template decltype(study::view_of_integration<>) study::view_of_integration<>;
template decltype(study::judge<>) study::judge<>;
template decltype(report::render<>) report::render<>;
template decltype(study::embedded_result<study::IntegrationSummary>) study::embedded_result;

}  // namespace limpid
