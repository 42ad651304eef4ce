#include "omlite/python/native/arrays.h"
#include "omlite/python/native/binding.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::python {

void Raise(const Status& failure) {
  const nb::object type = nb::module_::import_("omlite._types").attr("Error");
  const nb::object error = type(TextOf(failure.message()), static_cast<int>(failure.code()));
  PyErr_SetObject(type.ptr(), error.ptr());
  throw nb::python_error();
}

nb::str TextOf(std::string_view bytes) {
  const auto size = static_cast<Py_ssize_t>(bytes.size());
  return nb::borrow<nb::str>(Owned(PyUnicode_DecodeUTF8(std::data(bytes), size, "surrogateescape")));
}

std::string BytesOf(nb::handle text) {
  const auto bytes =
      nb::borrow<nb::bytes>(Owned(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape")));
  return {bytes.c_str(), bytes.size()};
}

std::string PathOf(nb::handle path) {
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0) throw nb::python_error();
  return nb::steal<nb::bytes>(encoded).c_str();
}

}  // namespace omlite::python

NB_MODULE(_native, module) {
  using namespace omlite::python;
  nb::set_leak_warnings(false);  // Objects that a program holds until it exits are no leak.
  ImportNumpy();
  module.attr("version") = OMLITE_VERSION;
  DefineModel(module);
  DefineSession(module);
  DefineConversion(module);
  module.def("write_tensor", [](nb::handle path, nb::handle array) {
    OrRaise(omlite::tools::WriteTensorFile(PathOf(path), TensorOf(array)));
  });
}
