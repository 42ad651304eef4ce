#include "omlite/python/native/model.h"

#include <nanobind/stl/string_view.h>

#include "omlite/base/error.h"
#include "omlite/engine/lookup.h"
#include "omlite/models/atomic_file.h"
#include "omlite/models/model_file.h"
#include "omlite/python/native/arrays.h"
#include "omlite/python/native/binding.h"

namespace omlite::python {
namespace {

nb::object PublicType(const char* name) { return nb::module_::import_("omlite._types").attr(name); }

template <typename Items, typename Convert>
nb::tuple TupleOf(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::tuple TensorInfos(std::span<const TensorInfo> infos) {
  return TupleOf(infos, [type = PublicType("TensorInfo")](const TensorInfo& info) {
    return type(TextOf(info.name), DtypeOf(info.dtype), TupleOf(info.shape, std::identity()),
                TupleOf(info.least_shape, std::identity()), info.sized_by_data);
  });
}

size_t LargestGear(const HeldModel& held) { return engine::LargestGear(held.model.contents()); }

HeldModel Load(nb::handle source) {
  if (PyObject_CheckBuffer(source.ptr()) != 0) {
    const auto bytes = nb::borrow<nb::bytes>(Owned(PyBytes_FromObject(source.ptr())));
    const std::span file(static_cast<const std::byte*>(bytes.data()), bytes.size());
    return OrRaise(WithoutGil([&] { return HeldModel::Of(om::Pages::CopyOf(file)); }));
  }
  const std::string path = PathOf(source);
  Result<HeldModel> held = WithoutGil([&] { return HeldModel::Of(om::ReadModelFile(path.c_str())); });
  OrRaise(At(path, held.status()));
  return *std::move(held);
}

void Save(const HeldModel& held, nb::handle path) {
  const std::span<const std::byte> file = held.file.bytes();
  OrRaise(WithoutGil([&, name = PathOf(path)] { return om::ReplaceFile(name, {&file, 1}); }));
}

nb::dict Ranges(const HeldModel& held) {
  nb::dict ranges;
  for (const DimensionInfo& dimension : held.model.dimensions())
    ranges[TextOf(dimension.name)] = nb::make_tuple(dimension.low, dimension.high);
  return ranges;
}

nb::dict MetadataOf(const HeldModel& held) {
  nb::dict metadata;
  for (const auto& [key, value] : held.model.metadata()) metadata[TextOf(key)] = TextOf(value);
  return metadata;
}

nb::tuple GearInputs(const HeldModel& held) {
  nb::list gears;
  for (size_t gear = 0; gear < held.model.gear_count(); ++gear)
    gears.append(TensorInfos(held.model.inputs(gear)));
  return nb::tuple(gears);
}

}  // namespace

Result<HeldModel> HeldModel::Of(Result<om::Pages> file) {
  if (!file) return file.status();
  file->Seal();
  OMLITE_ASSIGN(Model model, Model::FromMemory(std::span<const std::byte>(file->bytes())));
  return HeldModel{*std::move(file), std::move(model)};
}

void DefineModel(nb::module_& module) {
  using Self = const HeldModel&;
  nb::class_<HeldModel>(module, "Model",
                        "A verified offline model. It is immutable, so threads and sessions may share it.")
      .def(
          "__init__", [](HeldModel* self, nb::handle source) { new (self) HeldModel(Load(source)); },
          nb::arg("source"), "Loads an .om file, from its path or its bytes. Raises Error if it is damaged.")
      .def("save", Save, nb::arg("path"), "Writes the .om file. If that fails, an earlier file is untouched.")
      .def(
          "__bytes__",
          [](Self self) { return nb::bytes(self.file.bytes().data(), self.file.bytes().size()); },
          "The .om file.")
      .def("__reduce__",
           [](nb::handle self) {
             return nb::make_tuple(self.type(), nb::make_tuple(self.attr("__bytes__")()));
           })
      .def_prop_ro(
          "inputs", [](Self self) { return TensorInfos(self.model.inputs(LargestGear(self))); },
          "A TensorInfo for each, at its greatest shape.")
      .def_prop_ro(
          "outputs", [](Self self) { return TensorInfos(self.model.outputs(LargestGear(self))); },
          "A TensorInfo for each, at its greatest shape.")
      .def_prop_ro(
          "states", [](Self self) { return TensorInfos(self.model.states()); },
          "The tensors that a session keeps from run to run.")
      .def_prop_ro("gears", GearInputs, "The inputs in each gear. A model without gears has one.")
      .def_prop_ro("ranges", Ranges, "The least and the greatest size of each open dimension, by its name.")
      .def_prop_ro("metadata", MetadataOf,
                   "The ONNX model's metadata_props, such as labels or a sample rate.")
      .def_prop_ro(
          "notes", [](Self self) { return TupleOf(self.notes, TextOf); },
          "Where compile() departed from the ONNX model. A loaded model has none.")
      .def_prop_ro(
          "profile", [](Self self) { return self.model.profile(); },
          "The profile that it was converted for, such as 'host'.")
      .def_prop_ro(
          "arena_bytes", [](Self self) { return self.model.arena_bytes(); },
          "A session computes in arena_bytes + threads * worker_bytes.")
      .def_prop_ro(
          "worker_bytes", [](Self self) { return self.model.worker_bytes(); },
          "What each of a session's threads adds.")
      .def_prop_ro(
          "weight_bytes", [](Self self) { return self.model.weight_bytes(); }, "Shared by all its sessions.");
}

}  // namespace omlite::python
