#include "omlite/tools/files/npy.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "omlite/base/error.h"
#include "omlite/tools/cli/values.h"

namespace omlite::tools {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyType {
  std::string_view code;
  DataType dtype;
};

constexpr std::array<NpyType, 12> kNpyTypes = {{{"b1", DataType::kBool},
                                                {"i1", DataType::kI8},
                                                {"i2", DataType::kI16},
                                                {"i4", DataType::kI32},
                                                {"i8", DataType::kI64},
                                                {"u1", DataType::kU8},
                                                {"u2", DataType::kU16},
                                                {"u4", DataType::kU32},
                                                {"u8", DataType::kU64},
                                                {"f2", DataType::kF16},
                                                {"f4", DataType::kF32},
                                                {"f8", DataType::kF64}}};

struct NpyHeader {
  TensorType type;
  bool big_endian = false;
  bool fortran_order = false;
};

Status BadNpy(std::string_view fault) { return Error(Code::kInvalidArgument, "{}", fault); }

/// The header's text, taken off the front of `bytes`.
Result<std::string_view> TakeHeaderText(std::string_view& bytes) {
  constexpr size_t kLengthAt = 8;
  if (bytes.starts_with("PK")) return BadNpy("this is an .npz archive; save one array with numpy.save");
  if (!IsNpy(bytes))
    return BadNpy("this is not a .npy file; write one with numpy.save, or name raw bytes .bin");
  if (bytes.size() < kLengthAt + sizeof(uint32_t)) return BadNpy("the file is truncated inside its header");
  const int version = static_cast<unsigned char>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) return BadNpy(fmt::format(".npy version {} is not known", version));
  const size_t length_bytes = version == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], length_bytes);
  bytes.remove_prefix(kLengthAt + length_bytes);
  if (bytes.size() < length) return BadNpy("the file is truncated inside its header");
  const std::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return text;
}

/// The header, a Python dictionary, from the value of `key` on. Empty if there is none.
std::string_view ValueOf(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? "" : Trim(header.substr(colon + 1));
}

Status ParseDescr(std::string_view value, NpyHeader& header) {
  if (!value.starts_with('\'') && !value.starts_with('"'))
    return BadNpy("its elements are records or have no type; save a plain array of numbers");
  const std::string_view descr = value.substr(1, value.find(value[0], 1) - 1);
  const std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  const auto* known = std::find_if(kNpyTypes.begin(), kNpyTypes.end(),
                                   [&](const NpyType& type) { return type.code == code; });
  if (known == kNpyTypes.end())
    return BadNpy(fmt::format("its element type '{}' is not a bool, integer or float that omlite has",
                              descr.substr(0, 20)));
  header.type.dtype = known->dtype;
  header.big_endian = descr.starts_with('>');
  return Ok();
}

Result<NpyHeader> ParseHeaderText(std::string_view text) {
  NpyHeader header;
  const std::string_view order = ValueOf(text, "fortran_order");
  const std::string_view shape = ValueOf(text, "shape");
  header.fortran_order = order.starts_with("True");
  if ((!header.fortran_order && !order.starts_with("False")) || !shape.starts_with('(') ||
      shape.find(')') == std::string_view::npos)
    return BadNpy("its header is damaged");
  OMLITE_TRY(ParseDescr(ValueOf(text, "descr"), header));
  OMLITE_ASSIGN(header.type.shape, ParseIntegers("its shape", shape.substr(1, shape.find(')') - 1)));
  OMLITE_TRY(Validate(header.type));
  return header;
}

void CopyFromFortranOrder(std::string_view source, Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const int64_t size = SizeOf(tensor.dtype());
  const int64_t count = tensor.type().count();
  std::byte* target = tensor.mutable_bytes().data();
  for (int64_t from = 0; from < count; ++from) {
    int64_t rest = from;
    int64_t to = 0;
    for (const int64_t extent : shape) {
      to = (to * extent) + (rest % extent);
      rest /= extent;
    }
    std::memcpy(target + (to * size), &source[from * size], size);
  }
}

}  // namespace

bool IsNpy(std::string_view bytes) { return bytes.starts_with(kNpyMagic); }

Result<Tensor> ParseNpy(std::string_view bytes) {
  OMLITE_ASSIGN(const std::string_view text, TakeHeaderText(bytes));
  OMLITE_ASSIGN(const NpyHeader header, ParseHeaderText(text));
  if (std::ssize(bytes) != header.type.bytes()) {
    return BadNpy(fmt::format("the file is {}: {} takes {} bytes, and it has {}",
                              std::ssize(bytes) < header.type.bytes() ? "truncated" : "too long",
                              ToString(header.type), header.type.bytes(), bytes.size()));
  }
  Tensor tensor(header.type);
  const std::span<std::byte> elements = tensor.mutable_bytes();
  if (header.fortran_order) {
    CopyFromFortranOrder(bytes, tensor);
  } else if (!bytes.empty()) {
    std::memcpy(elements.data(), bytes.data(), bytes.size());
  }
  const int64_t size = SizeOf(header.type.dtype);
  if (header.big_endian)
    for (auto element = elements.begin(); element != elements.end(); element += size)
      std::reverse(element, element + size);
  return tensor;
}

Result<std::string> SerializeNpy(const Tensor& tensor) {
  const auto* known = std::find_if(kNpyTypes.begin(), kNpyTypes.end(),
                                   [&](const NpyType& type) { return type.dtype == tensor.dtype(); });
  if (known == kNpyTypes.end())
    return Error(Code::kUnsupported, ".npy has no type for {}; use --format pb or bin", Name(tensor.dtype()));
  std::string sizes;
  for (const int64_t size : tensor.shape()) sizes += fmt::format("{},", size);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}), }}",
                                 SizeOf(tensor.dtype()) == 1 ? '|' : '<', known->code, sizes);
  constexpr size_t kBeforeText = 10;
  text.resize(RoundUp(kBeforeText + text.size() + 1, kAlignment) - kBeforeText, ' ');
  text.back() = '\n';

  std::string file(kNpyMagic);
  file += {1, 0, static_cast<char>(text.size() & 0xFF), static_cast<char>(text.size() >> 8)};
  file += text;
  return file.append(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
}

}  // namespace omlite::tools
