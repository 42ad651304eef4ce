#include "omlite/python/native/arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#include <numpy/arrayobject.h>

#include <array>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::python {
namespace {

static_assert(std::is_same_v<npy_intp, int64_t>);

/// By ONNX's numbers. NumPy knows those from bfloat16 on once ml_dtypes has been imported.
constexpr std::array kDtypeNames = {"",
                                    "float32",
                                    "uint8",
                                    "int8",
                                    "uint16",
                                    "int16",
                                    "int32",
                                    "int64",
                                    "",
                                    "bool",
                                    "float16",
                                    "float64",
                                    "uint32",
                                    "uint64",
                                    "",
                                    "",
                                    "bfloat16",
                                    "float8_e4m3fn",
                                    "float8_e4m3fnuz",
                                    "float8_e5m2",
                                    "float8_e5m2fnuz",
                                    "uint4",
                                    "int4",
                                    "float4_e2m1fn",
                                    "float8_e8m0fnu",
                                    "uint2",
                                    "int2",
                                    "float6_e2m3fn",
                                    "float6_e3m2fn"};

/// Borrowed; it lives as long as the process.
PyArray_Descr* DescriptorOf(DataType type) {
  static std::array<PyArray_Descr*, kDtypeNames.size()> known{};
  const auto number = static_cast<size_t>(type);
  if (known.at(number) != nullptr) return known[number];
  if (type >= DataType::kBf16) nb::module_::import_("ml_dtypes");
  if (PyArray_DescrConverter(nb::str(kDtypeNames[number]).ptr(), &known[number]) == 0)
    throw nb::python_error();
  return known[number];
}

/// For the calls that take over a reference.
PyArray_Descr* NewDescriptor(DataType type) {
  PyArray_Descr* descriptor = DescriptorOf(type);
  Py_INCREF(descriptor);
  return descriptor;
}

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// omlite extends the sign of a narrow integer through its byte, and ml_dtypes does not.
DataType StoredAs(DataType type) {
  if (!IsInteger(type) || BitsOf(type) >= 8) return type;
  return IsSignedInteger(type) ? DataType::kI8 : DataType::kU8;
}

nb::object DenseAs(nb::handle value, DataType type) {
  return Owned(PyArray_FromAny(value.ptr(), NewDescriptor(type), 0, 0,
                               NPY_ARRAY_CARRAY_RO | NPY_ARRAY_FORCECAST, nullptr));
}

nb::object AnyArray(nb::handle value) {
  return Owned(PyArray_FromAny(value.ptr(), nullptr, 0, 0, 0, nullptr));
}

Array Viewed(nb::object object) {
  PyArrayObject* array = AsArray(object);
  return {std::move(object),
          {PyArray_DIMS(array), static_cast<size_t>(PyArray_NDIM(array))},
          {static_cast<std::byte*>(PyArray_DATA(array)), static_cast<size_t>(PyArray_NBYTES(array))}};
}

bool HasType(nb::handle array, DataType type) {
  PyArray_Descr* own = PyArray_DESCR(AsArray(array));
  return own == DescriptorOf(type) || PyArray_EquivTypenums(own->type_num, DescriptorOf(type)->type_num) != 0;
}

/// Whether a list's numbers keep their meaning in `type`. NumPy itself refuses integers that do not fit.
bool SuitsKind(nb::handle array, DataType type) {
  PyArrayObject* own = AsArray(array);
  if (PyArray_SIZE(own) == 0 || PyArray_ISBOOL(own)) return true;
  return PyArray_ISINTEGER(own) ? type != DataType::kBool : PyArray_ISFLOAT(own) && IsFloat(type);
}

std::string DtypeText(nb::handle array) { return BytesOf(nb::str(nb::handle(nb::getattr(array, "dtype")))); }

}  // namespace

void ImportNumpy() {
  if (_import_array() < 0) throw nb::python_error();
}

nb::object DtypeOf(DataType type) { return nb::borrow(reinterpret_cast<PyObject*>(DescriptorOf(type))); }

Array ArrayForInput(nb::handle value, DataType type, std::string_view input) {
  const nb::object given = AnyArray(value);
  if (HasType(given, type)) return Viewed(DenseAs(given, StoredAs(type)));
  if (nb::hasattr(value, "dtype") || !SuitsKind(given, type)) {
    const char* wanted = kDtypeNames[static_cast<size_t>(type)];
    Raise(Error(Code::kInvalidArgument,
                "input {} must be {}, not {}; convert it with numpy.asarray(x).astype(\"{}\")", Quote(input),
                wanted, DtypeText(given), wanted));
  }
  return Viewed(DenseAs(DenseAs(value, type), StoredAs(type)));
}

Array NewArray(DataType type, std::span<const int64_t> shape) {
  return Viewed(
      Owned(PyArray_Empty(static_cast<int>(shape.size()), shape.data(), NewDescriptor(StoredAs(type)), 0)));
}

nb::object Finished(const Array& array, DataType type) {
  return StoredAs(type) == type ? array.object : DenseAs(array.object, type);
}

Tensor TensorOf(nb::handle value) {
  const nb::object given = AnyArray(value);
  for (size_t number = 1; number < kDtypeNames.size(); ++number) {
    const std::optional<DataType> type = DataTypeFromNumber(static_cast<int64_t>(number));
    if (!type || !HasType(given, *type)) continue;
    const Array dense = Viewed(DenseAs(given, StoredAs(*type)));
    TensorType whole{*type, {dense.shape.begin(), dense.shape.end()}};
    OrRaise(Validate(whole));
    return tools::CopyToTensor(std::move(whole), dense.bytes);
  }
  Raise(Error(Code::kInvalidArgument, "a tensor must hold real numbers or bools, not {}", DtypeText(given)));
}

}  // namespace omlite::python
