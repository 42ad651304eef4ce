#include "omlite/importers/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <bit>
#include <climits>
#include <cstring>

#include "omlite/importers/refusal.h"
#include "omlite/importers/source.h"
#include "omlite/importers/tensor_message.h"

namespace omlite::importer {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX stores numbers little-endian");

/// Bits that an element takes in a file.
int StoredBits(DataType type) { return type == DataType::kBool ? 8 : BitsOf(type); }

size_t StoredBytes(const TensorType& type) { return CeilDiv(type.count() * StoredBits(type.dtype), 8); }

Tensor Unpack(const TensorType& type, std::span<const std::byte> packed) {
  const int bits = StoredBits(type.dtype);
  const unsigned sign = IsSignedInteger(type.dtype) ? 1U << (bits - 1) : 0;
  Tensor tensor(type);
  size_t position = 0;
  for (std::byte& element : tensor.mutable_bytes()) {
    // A 6-bit element may end in the next byte.
    const unsigned pair = std::to_integer<unsigned>(packed[position / 8]) |
                          (std::to_integer<unsigned>(packed[(position + bits - 1) / 8]) << 8);
    const unsigned field = (pair >> (position % 8)) & ((1U << bits) - 1);
    element =
        static_cast<std::byte>(type.dtype == DataType::kBool ? std::min(field, 1U) : (field ^ sign) - sign);
    position += bits;
  }
  return tensor;
}

std::string RawData(DataType type, std::span<const std::byte> elements) {
  const int bits = StoredBits(type);
  if (bits >= 8) return {reinterpret_cast<const char*>(elements.data()), elements.size()};
  std::string packed(CeilDiv(std::ssize(elements) * bits, 8), '\0');
  size_t position = 0;
  for (const std::byte element : elements) {
    const unsigned field = std::to_integer<unsigned>(element) & ((1U << bits) - 1);
    const unsigned pair = field << (position % 8);
    packed[position / 8] = static_cast<char>(packed[position / 8] | pair);
    if (pair > UINT8_MAX) packed[(position / 8) + 1] = static_cast<char>(pair >> 8);
    position += bits;
  }
  return packed;
}

Tensor FromStored(const TensorType& type, const FileBytes& stored) {
  if (stored.size != StoredBytes(type)) {
    Refuse(Code::kInvalidModel, "it has {} bytes of data, but {} takes {}", stored.size, ToString(type),
           StoredBytes(type));
  }
  if (stored.size == 0) return Tensor(type);
  if (StoredBits(type.dtype) < 8 || type.dtype == DataType::kBool) return Unpack(type, stored.bytes());
  if (reinterpret_cast<uintptr_t>(stored.data.get()) % SizeOf(type.dtype) == 0) return {type, stored.data};
  Tensor aligned(type);
  std::memcpy(aligned.mutable_bytes().data(), stored.data.get(), stored.size);
  return aligned;
}

FileBytes Own(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {{owner, reinterpret_cast<std::byte*>(owner->data())}, owner->size()};
}

/// The low `width` bytes of each number, which is what the raw form would hold.
template <typename T>
std::string LowBytes(const google::protobuf::RepeatedField<T>& numbers, size_t width) {
  std::string bytes;
  bytes.reserve(numbers.size() * width);
  for (const T& number : numbers) bytes.append(reinterpret_cast<const char*>(&number), width);
  return bytes;
}

std::string TypedField(const onnx::TensorProto& message, DataType type) {
  const auto width = static_cast<size_t>(SizeOf(type));
  switch (type) {
    case DataType::kF32:
      return LowBytes(message.float_data(), width);
    case DataType::kF64:
      return LowBytes(message.double_data(), width);
    case DataType::kI64:
      return LowBytes(message.int64_data(), width);
    case DataType::kU32:
    case DataType::kU64:
      return LowBytes(message.uint64_data(), width);
    default:
      break;
  }
  // Narrower types are packed here as in the raw form, but a 6-bit element has an entry to itself.
  const std::string bytes = LowBytes(message.int32_data(), width);
  return BitsOf(type) == 6 ? RawData(type, std::as_bytes(std::span(bytes))) : bytes;
}

}  // namespace

Tensor TakeTensor(onnx::TensorProto& message, ExternalData& external) {
  const std::optional<DataType> dtype = DataTypeFromNumber(message.data_type());
  if (!dtype || *dtype == DataType::kUndefined) {
    Unsupported("tensors of type {} are not supported", ForeignTypeName(message.data_type()));
  }
  if (message.has_segment()) Unsupported("tensors stored in segments are not supported");
  const TensorType type{*dtype, {message.dims().begin(), message.dims().end()}};
  OrRefuse(Validate(type));
  if (message.data_location() == onnx::TensorProto::EXTERNAL) {
    std::map<std::string, std::string> entries;
    for (const auto& entry : message.external_data()) entries[entry.key()] = entry.value();
    return FromStored(type, external.Read(entries, StoredBytes(type)));
  }
  const bool raw = !message.raw_data().empty();
  return FromStored(type, Own(raw ? std::move(*message.mutable_raw_data()) : TypedField(message, *dtype)));
}

}  // namespace omlite::importer

namespace omlite {

Result<Tensor> ParseTensorProto(std::span<const std::byte> bytes) {
  OMLITE_TRY(importer::CheckNotPlaceholder(bytes));
  onnx::TensorProto message;
  if (bytes.size() > INT_MAX || !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !message.has_data_type()) {
    return Error(Code::kInvalidArgument, "it is not an ONNX tensor (.pb), or it is truncated");
  }
  importer::ExternalData none;
  return importer::Catching([&] { return importer::TakeTensor(message, none); });
}

Result<Tensor> ReadTensorProto(const std::string& path) {
  const Result<importer::FileBytes> file = importer::FileBytes::Map(path);
  Result<Tensor> tensor = file ? ParseTensorProto(file->bytes()) : file.status();
  OMLITE_TRY(At(Escape(path), tensor.status()));
  return tensor;
}

Result<std::string> SerializeTensorProto(const Tensor& tensor, std::string_view name) {
  onnx::TensorProto message;
  for (const int64_t size : tensor.shape()) message.add_dims(size);
  message.set_data_type(static_cast<int32_t>(tensor.dtype()));
  if (!name.empty()) message.set_name(std::string(name));
  message.set_raw_data(importer::RawData(tensor.dtype(), tensor.bytes()));
  if (message.ByteSizeLong() > INT_MAX) {
    return Error(Code::kLimitExceeded, "{} is too large for a .pb file; use .npy", ToString(tensor.type()));
  }
  return message.SerializeAsString();
}

}  // namespace omlite
