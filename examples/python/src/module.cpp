// The module limpid._core, which limpid/_core.pyi describes.

#include <exception>
#include <string>
#include <utility>

#include <nanobind/stl/tuple.h>

#include <limpid/core/version.hpp>

#include "embed.hpp"
#include "report.hpp"
#include "sweep.hpp"

namespace python {
namespace {

/// limpid's errors as Python's.
void translate(const std::exception_ptr& thrown, void*) {
    const auto raise = [](PyObject* type, const std::exception& error) {
        PyErr_SetObject(type, str_of(error.what()).ptr());
    };
    try {
        std::rethrow_exception(thrown);
    } catch (const limpid::InputError& error) {
        raise(PyExc_ValueError, error);
    } catch (const io::WriteError& error) {
        raise(PyExc_OSError, error);
    } catch (const limpid::NumericalError& error) {
        raise(PyExc_ArithmeticError, error);
    } catch (const limpid::Error& error) {
        raise(PyExc_RuntimeError, error);
    }
}

nb::list texts_of(const std::vector<std::string>& texts) {
    nb::list list;
    for (const std::string& text : texts) list.append(str_of(text));
    return list;
}

nb::list warnings_of(const Made& made) {
    nb::list warnings;
    for (const auto& [code, message] : made.record.warnings) warnings.append(nb::make_tuple(code, str_of(message)));
    return warnings;
}

void add_jobs(nb::module_& module) {
    nb::class_<Made>(module, "Made")
        .def_prop_ro("root", [](const Made& made) { return *made.root; })
        .def_prop_ro("warnings", warnings_of)
        .def_prop_ro("notes", [](const Made& made) { return texts_of(made.record.notes); });
    nb::class_<Page>(module, "Page")
        .def_prop_ro("html", [](const Page& page) { return str_of(page.html); })
        .def_prop_ro("verdict", [](const Page& page) { return texts_of(page.verdict); });
    nb::class_<Job>(module, "Job")
        .def(nb::init<nb::dict>())
        .def("stage", &Job::stage)
        .def("stop", &Job::stop)
        .def("sweep", sweep)
        .def("integrate", integrate)
        .def("apply", apply)
        .def("decode", decode)
        .def("report", report);
    nb::class_<ReportFile>(module, "ReportFile")
        .def(nb::init<std::string>())
        .def("write", &ReportFile::write)
        .def("close", &ReportFile::close);
}

}  // namespace
}  // namespace python

NB_MODULE(_core, module) {
    nanobind::register_exception_translator(python::translate);
    python::add_jobs(module);
    module.def("stop_if_asked", limpid::stop_if_asked);
    module.attr("version") = std::string(limpid::version);
    module.attr("default_seed") = limpid::default_seed;
    nanobind::dict tuning;
    tuning["sweep"] = python::fields_of<limpid::sweep::Options>();
    tuning["integrate"] = python::fields_of<limpid::cardec::Options>();
    module.attr("tuning") = tuning;
}
