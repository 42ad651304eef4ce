#include "omlite/engine/model.h"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <new>

#include "omlite/backend/aicore/core.h"
#include "omlite/engine/message.h"
#include "omlite/models/contents.h"
#include "omlite/models/model_file.h"
#include "omlite/models/properties.h"

namespace omlite {

struct engine::ModelData {
  om::Pages file;  ///< Empty if the caller owns the bytes.
  om::Contents contents;
  int64_t worker_bytes = 0;
  HeapArray<MetadataEntry> metadata;
};

namespace {

using ModelPointer = std::unique_ptr<engine::ModelData>;

Result<HeapArray<MetadataEntry>> ListMetadata(const om::Contents& contents) {
  const auto is_metadata = [](const om::LoadedProperty& property) {
    return property.key.starts_with(om::kMetadataKeyPrefix);
  };
  OMLITE_ASSIGN(auto entries,
                HeapArray<MetadataEntry>::Create(std::ranges::count_if(contents.properties, is_metadata)));
  MetadataEntry* next = entries.begin();
  for (om::LoadedProperty property : contents.properties) {
    if (!is_metadata(property)) continue;
    property.key.remove_prefix(om::kMetadataKeyPrefix.size());
    *next++ = {property.key, property.value};
  }
  return entries;
}

[[gnu::cold]] Result<ModelPointer> LoadModel(std::span<const std::byte> bytes, om::Pages owner) {
  OMLITE_ASSIGN(om::Contents contents, om::ReadContents(bytes));
  ModelPointer data(new (std::nothrow) engine::ModelData{std::move(owner), std::move(contents)});
  if (!data) return Errorf(Code::kOutOfMemory, "out of memory for a model");
  for (const om::LoadedProgram& loaded : data->contents.programs)
    data->worker_bytes = std::max(data->worker_bytes, aicore::LocalBytes(loaded.program));
  OMLITE_ASSIGN(data->metadata, ListMetadata(data->contents));
  return data;
}

Result<ModelPointer> LoadOwnedModel(Result<om::Pages> pages) {
  if (!pages) return pages.status();
  pages->Seal();
  const std::span<const std::byte> bytes = pages->bytes();
  return LoadModel(bytes, *std::move(pages));
}

}  // namespace

[[gnu::cold]] Result<Model> Model::Open(std::string_view path) {
  char name[PATH_MAX];
  if (path.size() >= sizeof name || path.find('\0') != std::string_view::npos)
    return Errorf(Code::kIo, "a model's path must be under %zu bytes long and hold no zero byte",
                  sizeof name);
  name[path.copy(name, path.size())] = '\0';
  Result<ModelPointer> data = LoadOwnedModel(om::ReadModelFile(name));
  if (!data) return engine::Message().Add("%s: %s", name, data.message()).ToStatus(data.code());
  return Model(*std::move(data));
}

[[gnu::cold]] Result<Model> Model::FromMemory(std::span<const std::byte> bytes) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % sizeof(int64_t) != 0) {
    return Errorf(Code::kInvalidArgument,
                  "the model's bytes do not start at a multiple of 8; declare them alignas(64), or use "
                  "Model::FromCopy");
  }
  OMLITE_ASSIGN(ModelPointer data, LoadModel(bytes, {}));
  return Model(std::move(data));
}

[[gnu::cold]] Result<Model> Model::FromCopy(std::span<const std::byte> bytes) {
  OMLITE_ASSIGN(ModelPointer data, LoadOwnedModel(om::Pages::CopyOf(bytes)));
  return Model(std::move(data));
}

Model::Model(ModelPointer data) : data_(std::move(data)) {}
Model::Model(Model&& other) noexcept = default;
Model& Model::operator=(Model&& other) noexcept = default;
Model::~Model() = default;

size_t Model::gear_count() const { return contents().plans.size(); }

std::span<const TensorInfo> Model::inputs(size_t gear) const {
  if (gear >= gear_count()) return {};
  return contents().plans[gear].inputs.infos;
}

std::span<const TensorInfo> Model::outputs(size_t gear) const {
  if (gear >= gear_count()) return {};
  return contents().plans[gear].outputs.infos;
}

std::span<const TensorInfo> Model::states() const { return contents().states.infos; }
std::span<const DimensionInfo> Model::dimensions() const { return contents().plans[0].sizes.dimensions(); }
size_t Model::arena_bytes() const { return contents().arena_bytes; }
size_t Model::worker_bytes() const { return data_->worker_bytes; }
size_t Model::weight_bytes() const { return contents().weights.size(); }
std::string_view Model::profile() const { return contents().profile.name.data(); }
const om::Contents& Model::contents() const { return data_->contents; }
std::span<const MetadataEntry> Model::metadata() const { return data_->metadata; }

std::optional<std::string_view> Model::FindMetadata(std::string_view key) const {
  for (const MetadataEntry& entry : metadata()) {
    if (entry.key == key) return entry.value;
  }
  return std::nullopt;
}

}  // namespace omlite
