#include "omlite/ascend/acl/containers.h"

#include <algorithm>

#include "omlite/base/narrow_float.h"

namespace omlite::acl {
namespace {

aclTensorDesc* AddTensorDesc(TensorDesc desc) {
  return Handles<TensorDesc>::Add<aclTensorDesc>(std::make_shared<TensorDesc>(std::move(desc)));
}

TensorSpec SpecOf(const aclTensorDesc* desc) { return Handles<TensorDesc>::Get(desc)->spec; }

/// `unit` times the number of elements, or 0 if a dimension is open.
size_t CountTimes(const aclTensorDesc* desc, size_t unit) {
  for (const int64_t size : SpecOf(desc).shape) {
    if (size < 0) return 0;
    if (__builtin_mul_overflow(unit, size, &unit))
      Fail(ACL_ERROR_INVALID_PARAM, "the tensor's size overflows");
  }
  return unit;
}

int64_t DimensionOf(const aclTensorDesc* desc, size_t index) {
  const TensorSpec spec = SpecOf(desc);
  if (index >= spec.shape.size())
    Fail(ACL_ERROR_INVALID_PARAM, "the shape %s has no dimension %zu", ListText(spec.shape).c_str(), index);
  return spec.shape[index];
}

/// `is_same` says whether the call agrees with how the tensor was created.
template <typename Same>
aclError RestateTensor(const char* function, aclTensorDesc* handle, const Same& is_same) {
  return Guard(function, [&] {
    const auto desc = Handles<TensorDesc>::Get(handle);
    if (is_same(desc->spec)) return;
    desc->stored_otherwise = true;
    Fail(ACL_ERROR_API_NOT_SUPPORT,
         "a tensor must be on the device, in the format and shape that it was created with");
  });
}

aclError RestateFormat(const char* function, aclTensorDesc* desc, aclFormat format) {
  return RestateTensor(function, desc, [&](const TensorSpec& spec) {
    return spec.format == format || (IsPlainOrder(spec.format) && IsPlainOrder(format));
  });
}

aclError RestateShape(const char* function, aclTensorDesc* desc, int rank, const int64_t* dims) {
  return RestateTensor(function, desc, [&](const TensorSpec& spec) {
    return std::ranges::equal(spec.shape, ArrayOf(dims, rank, "dims"));
  });
}

}  // namespace

aclTensorDesc* MakeTensorDescArray(const std::vector<TensorDesc>& tensors) {
  if (tensors.empty()) return nullptr;
  TensorDesc first = tensors[0];
  for (size_t i = 1; i < tensors.size(); ++i) first.following.push_back(AddTensorDesc(tensors[i]));
  return AddTensorDesc(std::move(first));
}

Dataset::Entry& Dataset::At(size_t index) {
  if (index >= entries.size())
    Fail(ACL_ERROR_INVALID_PARAM, "the dataset has no buffer %zu; it has %zu", index, entries.size());
  return entries[index];
}

std::vector<const aclDataBuffer*> Dataset::Buffers() const {
  std::vector<const aclDataBuffer*> buffers;
  buffers.reserve(entries.size());
  for (const Entry& entry : entries) buffers.push_back(entry.buffer);
  return buffers;
}

Region Dataset::Carrier(size_t index, const char* name) {
  return DeviceRegion(Handles<DataBuffer>::Get(At(index).buffer)->data, 1, name);
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

float aclFloat16ToFloat(aclFloat16 value) { return ToFloat(Float16{value}); }
aclFloat16 aclFloatToFloat16(float value) { return ToFloat16(value).bits; }

size_t aclDataTypeSize(aclDataType type) {
  if (type == ACL_COMPLEX32) return 2 * sizeof(aclFloat16);
  if (type == ACL_COMPLEX64) return 2 * sizeof(float);
  return type == ACL_COMPLEX128 ? 2 * sizeof(double) : SizeOf(FromAcl(type));
}

aclDataBuffer* aclCreateDataBuffer(void* data, size_t size) {
  return GuardValue(__func__, [&] {
    return Handles<DataBuffer>::Add<aclDataBuffer>(std::make_shared<DataBuffer>(DataBuffer{data, size}));
  });
}

aclError aclDestroyDataBuffer(const aclDataBuffer* buffer) {
  return Guard(__func__, [&] { Handles<DataBuffer>::Remove(buffer); });
}

aclError aclUpdateDataBuffer(aclDataBuffer* buffer, void* data, size_t size) {
  return Guard(__func__, [&] { *Handles<DataBuffer>::Get(buffer) = {data, size}; });
}

void* aclGetDataBufferAddr(const aclDataBuffer* buffer) {
  return GuardValue(__func__, [&] { return Handles<DataBuffer>::Get(buffer)->data; });
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer* buffer) {
  return GuardValue(__func__, [&] { return Handles<DataBuffer>::Get(buffer)->size; });
}

uint32_t aclGetDataBufferSize(const aclDataBuffer* buffer) {
  return GuardValue(__func__, [&] {
    const size_t size = Handles<DataBuffer>::Get(buffer)->size;
    if (size > UINT32_MAX)
      Fail(ACL_ERROR_INVALID_PARAM, "%zu needs over 32 bits; use aclGetDataBufferSizeV2", size);
    return static_cast<uint32_t>(size);
  });
}

aclTensorDesc* aclCreateTensorDesc(aclDataType type, int rank, const int64_t* dims, aclFormat format) {
  return GuardValue(__func__, [&] {
    if (rank < 0 || rank > ACL_MAX_DIM_CNT)
      Fail(ACL_ERROR_INVALID_PARAM, "numDims is %d; it must be from 0 to %d", rank, ACL_MAX_DIM_CNT);
    if (rank > 0) NotNull(dims, "dims");
    return AddTensorDesc({.spec = {type, format, {dims, dims + rank}}});
  });
}

void aclDestroyTensorDesc(const aclTensorDesc* desc) {
  if (desc == nullptr) return;
  Guard(__func__, [&] {
    const auto first = Handles<TensorDesc>::Remove(desc);
    for (const aclTensorDesc* other : first->following) Handles<TensorDesc>::Forget(other);
  });
}

size_t aclGetTensorDescSize(const aclTensorDesc* desc) {
  return GuardValue(__func__, [&] { return CountTimes(desc, aclDataTypeSize(SpecOf(desc).type)); });
}

size_t aclGetTensorDescElementCount(const aclTensorDesc* desc) {
  return GuardValue(__func__, [&] { return CountTimes(desc, 1); });
}

size_t aclGetTensorDescNumDims(const aclTensorDesc* desc) {
  return GuardValue(__func__, [&]() -> size_t {
    const TensorSpec spec = SpecOf(desc);
    return spec.shape == std::vector<int64_t>{-2} ? ACL_UNKNOWN_RANK : spec.shape.size();
  });
}

aclError aclGetTensorDescDimV2(const aclTensorDesc* desc, size_t index, int64_t* size) {
  return Guard(__func__, [&] { *NotNull(size, "dimSize") = DimensionOf(desc, index); });
}

int64_t aclGetTensorDescDim(const aclTensorDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return DimensionOf(desc, index); }, -1);
}

aclDataType aclGetTensorDescType(const aclTensorDesc* desc) {
  return GuardValue(__func__, [&] { return SpecOf(desc).type; }, ACL_DT_UNDEFINED);
}

aclFormat aclGetTensorDescFormat(const aclTensorDesc* desc) {
  return GuardValue(__func__, [&] { return SpecOf(desc).format; }, ACL_FORMAT_UNDEFINED);
}

void aclSetTensorDescName(aclTensorDesc* desc, const char* name) {
  Guard(__func__, [&] { Handles<TensorDesc>::Get(desc)->name = NotNull(name, "name"); });
}

const char* aclGetTensorDescName(aclTensorDesc* desc) {
  return GuardValue(__func__, [&] { return Handles<TensorDesc>::Get(desc)->name.c_str(); }, "");
}

aclError aclSetTensorFormat(aclTensorDesc* desc, aclFormat format) {
  return RestateFormat(__func__, desc, format);
}

aclError aclSetTensorShape(aclTensorDesc* desc, int rank, const int64_t* dims) {
  return RestateShape(__func__, desc, rank, dims);
}

aclError aclSetTensorOriginFormat(aclTensorDesc* desc, aclFormat format) {
  return RestateFormat(__func__, desc, format);
}

aclError aclSetTensorOriginShape(aclTensorDesc* desc, int rank, const int64_t* dims) {
  return RestateShape(__func__, desc, rank, dims);
}

aclError aclSetTensorPlaceMent(aclTensorDesc* desc, aclMemType place) {
  return RestateTensor(__func__, desc, [&](const TensorSpec&) { return place == ACL_MEMTYPE_DEVICE; });
}

aclTensorDesc* aclGetTensorDescByIndex(aclTensorDesc* desc, size_t index) {
  return GuardValue(__func__, [&] {
    const auto first = Handles<TensorDesc>::Get(desc);
    if (index > first->following.size())
      Fail(ACL_ERROR_INVALID_PARAM, "the array has no entry %zu; it has %zu", index,
           first->following.size() + 1);
    return index == 0 ? desc : first->following[index - 1];
  });
}

void* aclGetTensorDescAddress(const aclTensorDesc* desc) {
  return GuardValue(__func__, [&] { return Handles<TensorDesc>::Get(desc)->address; });
}

aclmdlDataset* aclmdlCreateDataset() {
  return GuardValue(__func__,
                    [] { return Handles<Dataset>::Add<aclmdlDataset>(std::make_shared<Dataset>()); });
}

aclError aclmdlDestroyDataset(const aclmdlDataset* handle) {
  return Guard(__func__, [&] {
    const auto dataset = Handles<Dataset>::Remove(handle);
    for (const Dataset::Entry& entry : dataset->entries) Handles<TensorDesc>::Forget(entry.desc);
  });
}

aclError aclmdlAddDatasetBuffer(aclmdlDataset* dataset, aclDataBuffer* buffer) {
  return Guard(__func__, [&] {
    Handles<DataBuffer>::Get(buffer);
    Handles<Dataset>::Get(dataset)->entries.push_back({buffer});
  });
}

size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset* dataset) {
  return GuardValue(__func__, [&] { return Handles<Dataset>::Get(dataset)->entries.size(); });
}

aclDataBuffer* aclmdlGetDatasetBuffer(const aclmdlDataset* dataset, size_t index) {
  return GuardValue(__func__, [&] { return Handles<Dataset>::Get(dataset)->At(index).buffer; });
}

aclError aclmdlSetDatasetTensorDesc(aclmdlDataset* dataset, aclTensorDesc* desc, size_t index) {
  return Guard(__func__, [&] {
    const std::shared_ptr<ResultSpec> result = Handles<Dataset>::Get(dataset)->At(index).result;
    const std::lock_guard lock(result->mutex);
    result->spec = desc == nullptr ? std::nullopt : std::optional(SpecOf(desc));
  });
}

aclTensorDesc* aclmdlGetDatasetTensorDesc(const aclmdlDataset* handle, size_t index) {
  return GuardValue(__func__, [&] {
    const auto dataset = Handles<Dataset>::Get(handle);
    Dataset::Entry& entry = dataset->At(index);
    const std::lock_guard lock(entry.result->mutex);
    if (!entry.result->spec)
      Fail(ACL_ERROR_INVALID_PARAM,
           "buffer %zu was not described, and no finished run has had it as an output", index);
    if (!Handles<TensorDesc>::Find(entry.desc)) entry.desc = AddTensorDesc({});
    Handles<TensorDesc>::Get(entry.desc)->spec = *entry.result->spec;
    return entry.desc;
  });
}

}  // extern "C"
