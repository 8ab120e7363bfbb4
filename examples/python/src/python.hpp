#pragma once

// The way into Python from a job, which runs without the GIL and on any of its threads.

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <limpid/dataset/format.hpp>

namespace python {

namespace nb = nanobind;
namespace io = limpid::io;
using limpid::detail::expect;

/// Returns `work()`, which has the GIL. What Python says of a bad value becomes an InputError.
template <class Work>
auto with_gil(const Work& work) {
    const nb::gil_scoped_acquire gil;
    try {
        return work();
    } catch (const nb::python_error& error) {
        if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError)) throw;
        throw limpid::InputError(nb::str(error.value()).c_str());
    }
}

/// Calls a function of one of the package's modules. The caller has the GIL.
template <class... Arguments>
nb::object call(const char* module, const char* function, Arguments&&... arguments) {
    return nb::module_::import_("limpid").attr(module).attr(function)(std::forward<Arguments>(arguments)...);
}

/// A Python object that may be copied and dropped without the GIL.
class Shared {
public:
    explicit Shared(nb::object object) : object_(new nb::object(std::move(object)), drop) {}

    const nb::object& operator*() const { return *object_; }

private:
    static void drop(const nb::object* object) {
        const nb::gil_scoped_acquire gil;
        delete object;
    }

    std::shared_ptr<const nb::object> object_;
};

/// A message may have cut a user's name within a letter, which is mended and not refused.
inline nb::object str_of(std::string_view text) {
    PyObject* made = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
    if (made == nullptr) nb::raise_python_error();
    return nb::steal(made);
}

/// An array of numpy's that takes over the memory of a vector, and sees its values as `As`.
template <class As, class Vector>
nb::object array_over(Vector values) {
    static_assert(sizeof(As) == sizeof(typename Vector::value_type));
    auto* held = new Vector(std::move(values));
    const nb::capsule owner(held, [](void* vector) noexcept { delete static_cast<Vector*>(vector); });
    return nb::cast(nb::ndarray<nb::numpy, As>(reinterpret_cast<As*>(held->data()), {held->size()}, owner));
}

/// A copy of a contiguous array, whose values are of type `As`.
template <class Number, class As = Number>
std::vector<Number> vector_of(nb::handle array) {
    const auto values = nb::cast<nb::ndarray<const As, nb::c_contig>>(array);
    return {values.data(), values.data() + values.size()};
}

}  // namespace python
