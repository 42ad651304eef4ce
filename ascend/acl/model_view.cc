// What a model says of itself: its ports and its gears.

#include <algorithm>
#include <charconv>

#include "omlite/ascend/acl/models.h"
#include "omlite/engine/lookup.h"
#include "omlite/models/properties.h"

namespace omlite::acl {
namespace {

using Gears = ModelView::Gears;
using Numbers = std::vector<int64_t>;
using Ports = std::vector<ModelView::Port> ModelView::*;
constexpr Ports kInputs = &ModelView::inputs;
constexpr Ports kOutputs = &ModelView::outputs;

struct ModelDesc {
  static constexpr const char* kName = "model description";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  std::shared_ptr<ModelView> view;
};

Numbers NumbersIn(std::string_view text) {
  Numbers numbers;
  for (int64_t number = 0; !text.empty();) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc()) break;
    numbers.push_back(number);
    text.remove_prefix(std::min<size_t>(end - text.begin() + 1, text.size()));
  }
  return numbers;
}

/// All dimensions of all inputs: those that --input_shape names, in its order, and then the others.
Numbers JoinedDims(const Model& model, size_t gear) {
  const auto inputs = model.inputs(gear);
  Numbers order = NumbersIn(PropertyOf(model, om::kGearInputsKey));
  for (int64_t i = 0; i < std::ssize(inputs); ++i)
    if (std::ranges::count(order, i) == 0) order.push_back(i);
  Numbers dims;
  for (const int64_t i : order)
    if (i >= 0 && i < std::ssize(inputs))
      dims.insert(dims.end(), inputs[i].shape.begin(), inputs[i].shape.end());
  return dims;
}

/// Gears of no known kind are chosen by their dimensions.
void ReadGears(ModelView& view) {
  const size_t count = view.model.gear_count();
  if (count == 1) return;
  const std::string_view kind = PropertyOf(view.model, om::kGearKindKey);
  const Numbers values = NumbersIn(PropertyOf(view.model, om::kGearValuesKey));
  view.gears = Gears::kDims;
  if (kind == "batch" && values.size() == count) view.gears = Gears::kBatch;
  if (kind == "image" && values.size() == 2 * count) view.gears = Gears::kImage;
  const size_t each = values.size() / count;
  for (size_t gear = 0; gear < count; ++gear) {
    const auto first = values.begin() + (gear * each);
    view.gear_values.push_back(view.gears == Gears::kDims ? JoinedDims(view.model, gear)
                                                          : Numbers(first, first + each));
  }
  view.inputs.push_back(
      {ACL_DYNAMIC_TENSOR_NAME, ACL_DYNAMIC_TENSOR_NAME, {ACL_INT64, ACL_FORMAT_ND, {1}}, sizeof(int64_t)});
}

ModelView::Port DescribePort(const ModelView& view, size_t index, bool input) {
  const auto in_gear = [&](size_t gear) {
    return view.Infos(gear, input ? om::Region::kInput : om::Region::kOutput)[index];
  };
  const TensorInfo largest = in_gear(view.largest_gear);
  const std::string name(largest.name);
  ModelView::Port port{
      name, name, {ToAcl(largest.dtype), ACL_FORMAT_ND, {largest.shape.begin(), largest.shape.end()}}};
  for (size_t gear = 0; gear < view.model.gear_count(); ++gear) {
    const TensorInfo info = in_gear(gear);
    port.bytes = std::max(port.bytes, info.bytes);
    for (size_t axis = 0; input && axis < std::min(info.shape.size(), largest.shape.size()); ++axis)
      if (info.shape[axis] != largest.shape[axis]) port.spec.shape[axis] = -1;
  }
  if (input) {
    port.has_aipp = !PropertyOf(view.model, om::AippInputKey(name)).empty();
    const aclFormat format =
        port.has_aipp ? ACL_FORMAT_NHWC
                      : FormatFromName(PropertyOf(view.model, om::kInputFormatKey)).value_or(ACL_FORMAT_NCHW);
    if (largest.shape.size() == (format == ACL_FORMAT_NCDHW ? 5 : 4)) port.spec.format = format;
  } else if (const std::string_view node = PropertyOf(view.model, om::ProducerKey(index)); !node.empty()) {
    port.name = std::string(node) + ":" + name;
  }
  return port;
}

/// The description keeps the view alive.
const ModelView& ViewOf(const aclmdlDesc* desc) {
  const ModelView* view = Handles<ModelDesc>::Get(desc)->view.get();
  if (view == nullptr)
    Fail(ACL_ERROR_INVALID_PARAM, "the model description is empty; call aclmdlGetDesc first");
  return *view;
}

const ModelView::Port& PortOf(const ModelView& view, Ports side, size_t index) {
  const auto& ports = view.*side;
  if (index >= ports.size()) {
    Fail(ACL_ERROR_INVALID_PARAM, "the model has no %s %zu; it has %zu", side == kInputs ? "input" : "output",
         index, ports.size());
  }
  return ports[index];
}

const ModelView::Port& PortOf(const aclmdlDesc* desc, Ports side, size_t index) {
  return PortOf(ViewOf(desc), side, index);
}

void StoreDims(std::span<const int64_t> shape, const std::string& name, aclmdlIODims* dims) {
  NotNull(dims, "dims");
  if (shape.size() > ACL_MAX_DIM_CNT)
    Fail(ACL_ERROR_INVALID_PARAM, "%zu dimensions do not fit in an aclmdlIODims", shape.size());
  dims->name[name.copy(dims->name, sizeof dims->name - 1)] = '\0';
  dims->dimCount = shape.size();
  std::ranges::copy(shape, dims->dims);
}

aclError GetPortDims(const char* function, const aclmdlDesc* desc, Ports side, size_t index,
                     aclmdlIODims* dims) {
  return Guard(function, [&] {
    const ModelView::Port& port = PortOf(desc, side, index);
    StoreDims(port.spec.shape, port.name, dims);
  });
}

aclError GetPortIndex(const char* function, const aclmdlDesc* desc, Ports side, const char* name,
                      size_t* index) {
  return Guard(function, [&] {
    const std::string_view wanted = NotNull(name, "name");
    const auto& ports = ViewOf(desc).*side;
    std::string names;
    for (size_t i = 0; i < ports.size(); ++i) {
      if (ports[i].name == wanted || ports[i].bare_name == wanted) {
        *NotNull(index, "index") = i;
        return;
      }
      names.append(" '").append(ports[i].name).append("'");
    }
    Fail(ACL_ERROR_INVALID_PARAM, "the model has no '%s', only%s", name, names.c_str());
  });
}

Region GearInput(Dataset& dataset, size_t index) {
  const auto buffer = Handles<DataBuffer>::Get(dataset.At(index).buffer);
  return DeviceRegion(buffer->data, 1, "the input " ACL_DYNAMIC_TENSOR_NAME);
}

void ChooseGear(uint32_t id, aclmdlDataset* dataset, size_t index, Gears kind, const Numbers& values) {
  constexpr const char* kFlags[] = {"", "--dynamic_batch_size", "--dynamic_image_size", "--dynamic_dims"};
  const auto view = FindModel(id).executable->view();
  if (view->gears != kind)
    Fail(ACL_ERROR_MODEL_NOT_DYNAMIC, "model %u was not converted with %s", id,
         kFlags[static_cast<int>(kind)]);
  if (index != view->inputs.size() - 1) {
    Fail(ACL_ERROR_INVALID_PARAM, "the index is %zu, but " ACL_DYNAMIC_TENSOR_NAME " is input %zu", index,
         view->inputs.size() - 1);
  }
  const size_t gear = std::ranges::find(view->gear_values, values) - view->gear_values.begin();
  if (gear == view->gear_values.size()) {
    std::string gears;
    for (const Numbers& known : view->gear_values) gears.append(" ").append(ListText(known));
    Fail(kind == Gears::kBatch ? ACL_ERROR_GE_DYNAMIC_BATCH_SIZE_INVALID : ACL_ERROR_GE_PARAM_INVALID,
         "model %u has no gear %s, only%s", id, ListText(values).c_str(), gears.c_str());
  }
  const Region input = GearInput(*Handles<Dataset>::Get(dataset), index);
  const std::lock_guard lock(input.block->gears_mutex);
  input.block->gears[input.bytes.data()] = values;
  view->chosen_gear = gear;
}

/// None if the model's gears are of another kind.
std::span<const Numbers> GearsOf(const aclmdlDesc* desc, Gears kind) {
  const ModelView& view = ViewOf(desc);
  if (view.gears != kind) return {};
  if (view.gear_values.size() > ACL_MAX_BATCH_NUM)
    Fail(ACL_ERROR_INVALID_PARAM, "the model has too many gears to list");
  return view.gear_values;
}

}  // namespace

std::string_view PropertyOf(const Model& model, std::string_view key) {
  for (const om::LoadedProperty& property : model.contents().properties)
    if (property.key == key) return property.value;
  return {};
}

ModelView::ModelView(Model loaded)
    : model(std::move(loaded)),
      largest_gear(engine::LargestGear(model.contents())),
      chosen_gear(largest_gear) {
  for (const om::LoadedPlan& plan : model.contents().plans)
    sizes.emplace_back(OrFail(engine::Sizes::Create(model.contents()), ACL_ERROR_BAD_ALLOC)).Select(plan);
  for (size_t i = 0; i < model.inputs().size(); ++i) inputs.push_back(DescribePort(*this, i, true));
  for (size_t i = 0; i < model.outputs().size(); ++i) outputs.push_back(DescribePort(*this, i, false));
  ReadGears(*this);
}

size_t GearOf(const ModelView& view, Dataset& inputs) {
  if (view.gears == Gears::kNone) return 0;
  if (inputs.entries.size() != view.inputs.size()) {
    Fail(ACL_ERROR_MODEL_INPUT_NOT_MATCH,
         "it has %zu inputs, the last being " ACL_DYNAMIC_TENSOR_NAME ", but %zu buffers were given",
         view.inputs.size(), inputs.entries.size());
  }
  const Region input = GearInput(inputs, view.inputs.size() - 1);
  const std::lock_guard lock(input.block->gears_mutex);
  const auto chosen = input.block->gears.find(input.bytes.data());
  if (chosen == input.block->gears.end()) return view.largest_gear;
  const size_t gear = std::ranges::find(view.gear_values, chosen->second) - view.gear_values.begin();
  if (gear == view.gear_values.size())
    Fail(ACL_ERROR_GE_PARAM_INVALID, "the gear %s was chosen for another model",
         ListText(chosen->second).c_str());
  return gear;
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclmdlDesc* aclmdlCreateDesc() {
  return GuardValue(__func__,
                    [] { return Handles<ModelDesc>::Add<aclmdlDesc>(std::make_shared<ModelDesc>()); });
}

aclError aclmdlDestroyDesc(aclmdlDesc* desc) {
  return Guard(__func__, [&] { Handles<ModelDesc>::Remove(desc); });
}

aclError aclmdlGetDesc(aclmdlDesc* desc, uint32_t id) {
  return Guard(__func__, [&] { Handles<ModelDesc>::Get(desc)->view = FindModel(id).executable->view(); });
}

size_t aclmdlGetNumInputs(aclmdlDesc* desc) {
  return GuardValue(__func__, [&] { return ViewOf(desc).inputs.size(); });
}

size_t aclmdlGetNumOutputs(aclmdlDesc* desc) {
  return GuardValue(__func__, [&] { return ViewOf(desc).outputs.size(); });
}

size_t aclmdlGetInputSizeByIndex(aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kInputs, index).bytes; });
}

size_t aclmdlGetOutputSizeByIndex(aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kOutputs, index).bytes; });
}

aclError aclmdlGetInputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims) {
  return GetPortDims(__func__, desc, kInputs, index, dims);
}

aclError aclmdlGetOutputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims) {
  return GetPortDims(__func__, desc, kOutputs, index, dims);
}

const char* aclmdlGetInputNameByIndex(const aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kInputs, index).name.c_str(); }, "");
}

const char* aclmdlGetOutputNameByIndex(const aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kOutputs, index).name.c_str(); }, "");
}

aclError aclmdlGetInputIndexByName(const aclmdlDesc* desc, const char* name, size_t* index) {
  return GetPortIndex(__func__, desc, kInputs, name, index);
}

aclError aclmdlGetOutputIndexByName(const aclmdlDesc* desc, const char* name, size_t* index) {
  return GetPortIndex(__func__, desc, kOutputs, name, index);
}

aclFormat aclmdlGetInputFormat(const aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kInputs, index).spec.format; }, ACL_FORMAT_UNDEFINED);
}

aclFormat aclmdlGetOutputFormat(const aclmdlDesc* desc, size_t index) {
  return GuardValue(
      __func__, [&] { return PortOf(desc, kOutputs, index).spec.format; }, ACL_FORMAT_UNDEFINED);
}

aclDataType aclmdlGetInputDataType(const aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kInputs, index).spec.type; }, ACL_DT_UNDEFINED);
}

aclDataType aclmdlGetOutputDataType(const aclmdlDesc* desc, size_t index) {
  return GuardValue(__func__, [&] { return PortOf(desc, kOutputs, index).spec.type; }, ACL_DT_UNDEFINED);
}

aclError aclmdlGetAippType(uint32_t id, size_t index, aclmdlInputAippType* type, size_t* attached) {
  return Guard(__func__, [&] {
    const bool has_aipp = PortOf(*FindModel(id).executable->view(), kInputs, index).has_aipp;
    *NotNull(type, "type") = has_aipp ? ACL_DATA_WITH_STATIC_AIPP : ACL_DATA_WITHOUT_AIPP;
    *NotNull(attached, "dynamicAttachedDataIndex") = ACL_INVALID_NODE_INDEX;
  });
}

aclError aclmdlGetInputDimsV2(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims) {
  return GetPortDims(__func__, desc, kInputs, index, dims);
}

aclError aclmdlGetCurOutputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims) {
  return Guard(__func__, [&] {
    const ModelView::Port& port = PortOf(desc, kOutputs, index);
    const ModelView& view = ViewOf(desc);
    StoreDims(view.Infos(view.chosen_gear, om::Region::kOutput)[index].shape, port.name, dims);
  });
}

aclError aclmdlSetDynamicBatchSize(uint32_t id, aclmdlDataset* dataset, size_t index, uint64_t batch) {
  return Guard(__func__,
               [&] { ChooseGear(id, dataset, index, Gears::kBatch, {static_cast<int64_t>(batch)}); });
}

aclError aclmdlSetDynamicHWSize(uint32_t id, aclmdlDataset* dataset, size_t index, uint64_t height,
                                uint64_t width) {
  return Guard(__func__, [&] {
    ChooseGear(id, dataset, index, Gears::kImage,
               {static_cast<int64_t>(height), static_cast<int64_t>(width)});
  });
}

aclError aclmdlSetInputDynamicDims(uint32_t id, aclmdlDataset* dataset, size_t index,
                                   const aclmdlIODims* dims) {
  return Guard(__func__, [&] {
    if (NotNull(dims, "dims")->dimCount > ACL_MAX_DIM_CNT)
      Fail(ACL_ERROR_INVALID_PARAM, "dimCount is %zu, which is over %d", dims->dimCount, ACL_MAX_DIM_CNT);
    ChooseGear(id, dataset, index, Gears::kDims, {dims->dims, dims->dims + dims->dimCount});
  });
}

aclError aclmdlGetDynamicBatch(const aclmdlDesc* desc, aclmdlBatch* batch) {
  return Guard(__func__, [&] {
    const auto gears = GearsOf(desc, Gears::kBatch);
    NotNull(batch, "batch")->batchCount = gears.size();
    for (size_t i = 0; i < gears.size(); ++i) batch->batch[i] = gears[i][0];
  });
}

aclError aclmdlGetDynamicHW(const aclmdlDesc* desc, size_t /*index*/, aclmdlHW* hw) {
  return Guard(__func__, [&] {
    const auto gears = GearsOf(desc, Gears::kImage);
    NotNull(hw, "hw")->hwCount = gears.size();
    for (size_t i = 0; i < gears.size(); ++i) std::ranges::copy(gears[i], hw->hw[i]);
  });
}

aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc* desc, size_t /*index*/, size_t* count) {
  return Guard(__func__, [&] { *NotNull(count, "gearCount") = GearsOf(desc, Gears::kDims).size(); });
}

aclError aclmdlGetInputDynamicDims(const aclmdlDesc* desc, size_t /*index*/, aclmdlIODims* dims,
                                   size_t count) {
  return Guard(__func__, [&] {
    const auto gears = GearsOf(desc, Gears::kDims);
    if (count < gears.size())
      Fail(ACL_ERROR_INVALID_PARAM, "gearCount is %zu, but the model has %zu gears", count, gears.size());
    for (size_t i = 0; i < gears.size(); ++i) StoreDims(gears[i], "", NotNull(dims, "dims") + i);
  });
}

}  // extern "C"
