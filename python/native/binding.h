#pragma once

// What the parts of omlite._native share. Everything here needs the GIL.

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "omlite/base/result.h"

namespace omlite::python {

namespace nb = nanobind;

/// Raises omlite.Error.
[[noreturn]] void Raise(const Status& failure);

inline void OrRaise(const Status& status) {
  if (!status) Raise(status);
}

template <typename T>
T OrRaise(Result<T> result) {
  OrRaise(result.status());
  return *std::move(result);
}

/// Takes over a new reference from Python's C API, where null means that an exception is set.
inline nb::object Owned(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

/// A model's names are any bytes. Those that are not UTF-8 survive the way to a str and back.
nb::str TextOf(std::string_view bytes);
std::string BytesOf(nb::handle text);
/// Of a str or a path-like object.
std::string PathOf(nb::handle path);

template <typename Work>
auto WithoutGil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

void DefineModel(nb::module_& module);
void DefineSession(nb::module_& module);
void DefineConversion(nb::module_& module);

}  // namespace omlite::python
