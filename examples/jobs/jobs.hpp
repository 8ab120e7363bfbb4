#pragma once

// The jobs in memory, with the methods under them, are most of what there is to compile. So jobs.cpp compiles them once
// for the program, the Python module and the tests, and CMake puts this header before the sources of those. It is for
// this that each job is a template, with a parameter that nothing uses.

#include <limpid/report/report.hpp>
#include <limpid/study/apply.hpp>
#include <limpid/study/decode.hpp>
#include <limpid/study/embedded_result.hpp>
#include <limpid/study/evaluate.hpp>
#include <limpid/study/integrate.hpp>
#include <limpid/study/join.hpp>
#include <limpid/study/reference.hpp>
#include <limpid/study/sweep.hpp>
#include <limpid/study/tables.hpp>
#include <limpid/study/verdict.hpp>
#include <limpid/study/view_of_integration.hpp>

namespace limpid {

extern template decltype(study::sweep<>) study::sweep<>;
extern template decltype(study::join<>) study::join<>;
extern template decltype(study::integrate<>) study::integrate<>;
extern template decltype(study::reference_of<>) study::reference_of<>;
extern template decltype(study::apply<>) study::apply<>;
extern template decltype(study::decode<>) study::decode<>;
extern template decltype(study::evaluate<>) study::evaluate<>;
extern template decltype(study::tables<>) study::tables<>;
extern template decltype(study::view_of_integration<>) study::view_of_integration<>;
extern template decltype(study::judge<>) study::judge<>;
extern template decltype(report::render<>) report::render<>;
extern template decltype(study::embedded_result<study::IntegrationSummary>) study::embedded_result;

}  // namespace limpid
