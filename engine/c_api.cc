#include <algorithm>
#include <atomic>
#include <new>

#include "omlite/engine/bindings.h"
#include "omlite/engine/lookup.h"
#include "omlite/engine/omlite.h"
#include "omlite/engine/session.h"

struct omlite_model {
  omlite::Model model;
  std::atomic<size_t> owners = 1;  ///< The caller and each session.
};

struct omlite_session {
  omlite::Session session;
  omlite_model* model;
  std::atomic<bool> cancel = false;
};

namespace omlite {
namespace {

static_assert(OMLITE_DEADLINE_EXCEEDED == static_cast<int>(Code::kDeadlineExceeded));

Status& LastFailure() {
  thread_local Status failure;
  return failure;
}

/// A pointer that a function cannot do without.
struct Needed {
  template <typename T>
  Needed(T* pointer) : is_null(pointer == nullptr) {}

  bool is_null;
};

/// Does `work` unless one of `required` is null, and keeps the message if it fails.
template <typename Work>
[[gnu::cold]] omlite_code Answer(const char* function, std::initializer_list<Needed> required, Work work) {
  Status status =
      std::ranges::none_of(required, &Needed::is_null)
          ? work()
          : Errorf(Code::kInvalidArgument, "%s was given NULL for a pointer that it needs", function);
  const auto code = static_cast<omlite_code>(status.code());
  if (!status) LastFailure() = std::move(status);
  return code;
}

/// The file ends each string with a zero, but an absent one has no address.
const char* Terminated(std::string_view text) { return text.empty() ? "" : text.data(); }

Status CheckIndex(const char* what, size_t index, size_t count) {
  if (index < count) return Ok();
  return Errorf(Code::kInvalidArgument, "the model has no %s %zu; it has %zu", what, index, count);
}

Result<om::Region> RegionOf(omlite_role role) {
  if (role == OMLITE_INPUT) return om::Region::kInput;
  if (role == OMLITE_OUTPUT) return om::Region::kOutput;
  if (role == OMLITE_STATE) return om::Region::kState;
  return Errorf(Code::kInvalidArgument, "%d is no role; give OMLITE_INPUT, OMLITE_OUTPUT or OMLITE_STATE",
                role);
}

const om::LoadedPorts& PortsIn(const Model& model, size_t gear, om::Region region) {
  const om::Contents& contents = model.contents();
  return region == om::Region::kState ? contents.states : engine::PortsOf(contents.plans[gear], region);
}

Result<std::optional<DataType>> TypeToCheck(omlite_type type) {
  const std::optional<DataType> known = DataTypeFromNumber(type);
  if (type == OMLITE_ANY_TYPE || known) return known;
  return Errorf(Code::kInvalidArgument,
                "%d is no element type; give one such as OMLITE_F32, or OMLITE_ANY_TYPE", type);
}

omlite_tensor_info Published(const TensorInfo& info) {
  return {.name = Terminated(info.name),
          .type = static_cast<omlite_type>(info.dtype),
          .rank = info.shape.size(),
          .shape = info.shape.data(),
          .least_shape = info.least_shape.data(),
          .bytes = info.bytes,
          .sized_by_data = info.sized_by_data};
}

Status HandOver(Result<Model> loaded, omlite_model** handle) {
  if (!loaded) return loaded.status();
  auto* made = new (std::nothrow) omlite_model{*std::move(loaded)};
  if (made == nullptr) return Errorf(Code::kOutOfMemory, "out of memory for a model");
  *handle = made;
  return Ok();
}

template <typename Byte, typename Void>
Status HandOver(const Result<std::span<Byte>>& elements, Void** data, size_t* bytes) {
  if (!elements) return elements.status();
  *data = elements->data();
  if (bytes != nullptr) *bytes = elements->size();
  return Ok();
}

std::span<const std::byte> BytesAt(const void* data, size_t bytes) {
  return {static_cast<const std::byte*>(data), bytes};
}
std::span<std::byte> BytesAt(void* data, size_t bytes) { return {static_cast<std::byte*>(data), bytes}; }

Status RunUntil(omlite_session& handle, RunOptions::Clock::time_point deadline) {
  Status status = handle.session.Run({.deadline = deadline, .cancel = &handle.cancel});
  if (status.code() == Code::kCancelled) handle.cancel = false;
  return status;
}

}  // namespace
}  // namespace omlite

using namespace omlite;

const char* omlite_error_message() { return LastFailure().message(); }

const char* omlite_type_name(omlite_type type) {
  const std::optional<DataType> known = DataTypeFromNumber(type);
  return known ? Name(*known) : nullptr;
}

omlite_code omlite_model_open(const char* path, omlite_model** model) {
  return Answer(__func__, {path, model}, [&] { return HandOver(Model::Open(path), model); });
}

omlite_code omlite_model_from_memory(const void* data, size_t bytes, omlite_model** model) {
  return Answer(__func__, {data, model},
                [&] { return HandOver(Model::FromMemory(BytesAt(data, bytes)), model); });
}

omlite_code omlite_model_from_copy(const void* data, size_t bytes, omlite_model** model) {
  return Answer(__func__, {data, model},
                [&] { return HandOver(Model::FromCopy(BytesAt(data, bytes)), model); });
}

void omlite_model_free(omlite_model* model) {
  if (model != nullptr && --model->owners == 0) delete model;
}

size_t omlite_model_tensor_count(const omlite_model* model, omlite_role role) {
  const Result<om::Region> region = RegionOf(role);
  return model != nullptr && region ? PortsIn(model->model, 0, *region).size() : 0;
}

omlite_code omlite_model_find_tensor(const omlite_model* model, omlite_role role, const char* name,
                                     size_t* index) {
  return Answer(__func__, {model, name, index}, [&]() -> Status {
    OMLITE_ASSIGN(const om::Region region, RegionOf(role));
    OMLITE_ASSIGN(*index, engine::FindTensor(PortsIn(model->model, 0, region), region, name, {}));
    return Ok();
  });
}

size_t omlite_model_gear_count(const omlite_model* model) {
  return model != nullptr ? model->model.gear_count() : 0;
}

omlite_code omlite_model_tensor(const omlite_model* model, size_t gear, omlite_role role, size_t index,
                                omlite_tensor_info* info) {
  return Answer(__func__, {model, info}, [&]() -> Status {
    OMLITE_TRY(CheckIndex("gear", gear, model->model.gear_count()));
    OMLITE_ASSIGN(const om::Region region, RegionOf(role));
    const om::LoadedPorts& ports = PortsIn(model->model, gear, region);
    OMLITE_TRY(engine::FindTensor(ports, region, index, {}).status());
    *info = Published(ports.infos[index]);
    return Ok();
  });
}

size_t omlite_model_dimension_count(const omlite_model* model) {
  return model != nullptr ? model->model.dimensions().size() : 0;
}

omlite_code omlite_model_dimension(const omlite_model* model, size_t index, omlite_dimension_info* info) {
  return Answer(__func__, {model, info}, [&]() -> Status {
    OMLITE_TRY(CheckIndex("open dimension", index, model->model.dimensions().size()));
    const DimensionInfo& dimension = model->model.dimensions()[index];
    *info = {Terminated(dimension.name), dimension.low, dimension.high};
    return Ok();
  });
}

size_t omlite_model_metadata_count(const omlite_model* model) {
  return model != nullptr ? model->model.metadata().size() : 0;
}

omlite_code omlite_model_metadata(const omlite_model* model, size_t index, omlite_metadata_entry* entry) {
  return Answer(__func__, {model, entry}, [&]() -> Status {
    OMLITE_TRY(CheckIndex("metadata entry", index, model->model.metadata().size()));
    const auto& [key, value] = model->model.metadata()[index];
    *entry = {Terminated(key), Terminated(value), value.size()};
    return Ok();
  });
}

const char* omlite_model_find_metadata(const omlite_model* model, const char* key) {
  if (model == nullptr || key == nullptr) return nullptr;
  const std::optional<std::string_view> value = model->model.FindMetadata(key);
  return value ? Terminated(*value) : nullptr;
}

size_t omlite_model_arena_bytes(const omlite_model* model) {
  return model != nullptr ? model->model.arena_bytes() : 0;
}
size_t omlite_model_worker_bytes(const omlite_model* model) {
  return model != nullptr ? model->model.worker_bytes() : 0;
}
size_t omlite_model_weight_bytes(const omlite_model* model) {
  return model != nullptr ? model->model.weight_bytes() : 0;
}

omlite_code omlite_session_create(omlite_model* model, const omlite_session_options* options,
                                  omlite_session** session) {
  return Answer(__func__, {model, session}, [&]() -> Status {
    const omlite_session_options given = options != nullptr ? *options : omlite_session_options{};
    OMLITE_ASSIGN(Session created,
                  Session::Create(model->model,
                                  {.threads = given.threads == 0 ? 1 : given.threads,
                                   .arena = BytesAt(given.arena, given.arena_bytes),
                                   .worker_memory = BytesAt(given.worker_memory, given.worker_memory_bytes),
                                   .simd_target = given.simd_target,
                                   .check = given.check != 0,
                                   .seed = given.seed}));
    auto* made = new (std::nothrow) omlite_session{std::move(created), model};
    if (made == nullptr) return Errorf(Code::kOutOfMemory, "out of memory for a session");
    ++model->owners;
    *session = made;
    return Ok();
  });
}

void omlite_session_free(omlite_session* session) {
  if (session == nullptr) return;
  omlite_model* model = session->model;
  delete session;
  omlite_model_free(model);
}

omlite_code omlite_session_set_input_shape(omlite_session* session, size_t index, const int64_t* shape,
                                           size_t rank) {
  const void* sizes = rank == 0 ? static_cast<const void*>(session) : shape;  // A scalar needs none.
  return Answer(__func__, {session, sizes}, [&] {
    const ShapeRequest request{index, {shape, rank}};
    return session->session.SetInputShapes({&request, 1});
  });
}

omlite_code omlite_session_set_gear(omlite_session* session, size_t gear) {
  return Answer(__func__, {session}, [&] { return session->session.SetGear(gear); });
}

omlite_code omlite_session_tensor(const omlite_session* session, omlite_role role, size_t index,
                                  omlite_tensor_info* info) {
  return Answer(__func__, {session, info}, [&]() -> Status {
    const Session& own = session->session;
    OMLITE_ASSIGN(const om::Region region, RegionOf(role));
    OMLITE_TRY(
        engine::FindTensor(PortsIn(session->model->model, own.gear(), region), region, index, {}).status());
    TensorInfo present = (role == OMLITE_INPUT    ? own.inputs()
                          : role == OMLITE_OUTPUT ? own.outputs()
                                                  : own.states())[index];
    if (role == OMLITE_OUTPUT) {
      OMLITE_ASSIGN(present.shape, own.OutputShape(index));
      present.bytes = Product(present.shape) * SizeOf(present.dtype);
    }
    *info = Published(present);
    return Ok();
  });
}

omlite_code omlite_session_input(omlite_session* session, size_t index, omlite_type type, void** data,
                                 size_t* bytes) {
  return Answer(__func__, {session, data}, [&]() -> Status {
    OMLITE_ASSIGN(const auto dtype, TypeToCheck(type));
    return HandOver(session->session.InputBytes(index, dtype), data, bytes);
  });
}

omlite_code omlite_session_output(const omlite_session* session, size_t index, omlite_type type,
                                  const void** data, size_t* bytes) {
  return Answer(__func__, {session, data}, [&]() -> Status {
    OMLITE_ASSIGN(const auto dtype, TypeToCheck(type));
    return HandOver(session->session.OutputBytes(index, dtype), data, bytes);
  });
}

omlite_code omlite_session_state(omlite_session* session, size_t index, omlite_type type, void** data,
                                 size_t* bytes) {
  return Answer(__func__, {session, data}, [&]() -> Status {
    OMLITE_ASSIGN(const auto dtype, TypeToCheck(type));
    return HandOver(session->session.StateBytes(index, dtype), data, bytes);
  });
}

omlite_code omlite_session_bind_input(omlite_session* session, size_t index, omlite_type type,
                                      const void* data, size_t bytes) {
  return Answer(__func__, {session}, [&]() -> Status {
    if (data == nullptr) return session->session.UnbindInput(index);
    OMLITE_ASSIGN(const auto dtype, TypeToCheck(type));
    return session->session.BindInputBytes(index, BytesAt(data, bytes), dtype);
  });
}

omlite_code omlite_session_bind_output(omlite_session* session, size_t index, omlite_type type, void* data,
                                       size_t bytes) {
  return Answer(__func__, {session}, [&]() -> Status {
    if (data == nullptr) return session->session.UnbindOutput(index);
    OMLITE_ASSIGN(const auto dtype, TypeToCheck(type));
    return session->session.BindOutputBytes(index, BytesAt(data, bytes), dtype);
  });
}

omlite_code omlite_session_run(omlite_session* session) {
  return Answer(__func__, {session},
                [&] { return RunUntil(*session, RunOptions::Clock::time_point::max()); });
}

omlite_code omlite_session_run_within(omlite_session* session, uint64_t microseconds) {
  constexpr uint64_t kCentury =
      uint64_t{100} * 365 * 24 * 3600 * 1'000'000;  // More would overflow the clock.
  const std::chrono::microseconds allowed(std::min(microseconds, kCentury));
  return Answer(__func__, {session}, [&] { return RunUntil(*session, RunOptions::Clock::now() + allowed); });
}

void omlite_session_cancel(omlite_session* session) {
  if (session != nullptr) session->cancel = true;
}

void omlite_session_reset_state(omlite_session* session) {
  if (session != nullptr) session->session.ResetState();
}

int64_t omlite_session_state_length(const omlite_session* session) {
  return session != nullptr ? session->session.state_length() : 0;
}

int64_t omlite_session_state_capacity(const omlite_session* session) {
  return session != nullptr ? session->session.state_capacity() : 0;
}

omlite_code omlite_session_truncate_state(omlite_session* session, int64_t length) {
  return Answer(__func__, {session}, [&] { return session->session.TruncateState(length); });
}

size_t omlite_session_saved_state_bytes(const omlite_session* session) {
  return session != nullptr ? session->session.saved_state_bytes() : 0;
}

omlite_code omlite_session_save_state(const omlite_session* session, void* data, size_t bytes) {
  return Answer(__func__, {session, bytes == 0 ? session : data},
                [&] { return session->session.SaveState({static_cast<std::byte*>(data), bytes}); });
}

omlite_code omlite_session_restore_state(omlite_session* session, const void* data, size_t bytes) {
  return Answer(__func__, {session, bytes == 0 ? session : data},
                [&] { return session->session.RestoreState({static_cast<const std::byte*>(data), bytes}); });
}

void omlite_session_set_seed(omlite_session* session, uint64_t seed) {
  if (session != nullptr) session->session.SetSeed(seed);
}
