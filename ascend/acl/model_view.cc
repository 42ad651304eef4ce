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
    return (input ? view.model.inputs(gear) : view.model.outputs(gear))[index];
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
  for (size_t axis = 0; view.has_ranges() && axis < largest.shape.size(); ++axis)
    if (largest.least_shape[axis] != largest.shape[axis]) port.spec.shape[axis] = -1;
  if (input) {
    const std::string_view mode = PropertyOf(view.model, om::AippInputKey(name));
    if (!mode.empty()) port.aipp = mode == "dynamic" ? ACL_DATA_WITH_DYNAMIC_AIPP : ACL_DATA_WITH_STATIC_AIPP;
    const aclFormat format =
        !mode.empty() ? ACL_FORMAT_NHWC
                      : FormatFromName(PropertyOf(view.model, om::kInputFormatKey)).value_or(ACL_FORMAT_NCHW);
    if (largest.shape.size() == (format == ACL_FORMAT_NCDHW ? 5 : 4)) port.spec.format = format;
  } else if (const std::string_view node = PropertyOf(view.model, om::ProducerKey(index)); !node.empty()) {
    const auto chooses_it = [&](const om::LoadedProperty& property) {
      return property.key.starts_with(om::kOutNodeKeyPrefix) && property.value == node;
    };
    port.name = node;
    if (std::ranges::none_of(view.model.contents().properties, chooses_it)) port.name += ":" + name;
  }
  return port;
}

/// Shows each image with dynamic AIPP as the bytes that it takes, and adds the input for its parameters.
void AddAippCarriers(ModelView& view) {
  const size_t count = view.inputs.size();
  for (size_t i = 0; i < count; ++i) {
    ModelView::Port& image = view.inputs[i];
    if (image.aipp != ACL_DATA_WITH_DYNAMIC_AIPP) continue;
    if (image.spec.shape.size() != 4) Fail(ACL_ERROR_PARSE_MODEL, "input %zu has AIPP, but is no image", i);
    const int64_t most = view.AippFieldsOf(i, 0).Whole("max_src_image_size");
    image.spec = {ACL_UINT8, ACL_FORMAT_NHWC, {image.spec.shape[0], most}};
    image.bytes = static_cast<size_t>(view.model.inputs(view.largest_gear)[i].shape[0]) * most;
    image.partner = view.inputs.size();
    std::string name = ACL_DYNAMIC_AIPP_NAME;
    if (image.partner > count) name += "_" + std::to_string(image.partner - count);
    view.inputs.push_back(
        {name, name, {ACL_UINT8, ACL_FORMAT_ND, {kAlignment}}, kAlignment, ACL_DYNAMIC_AIPP_NODE, i});
  }
}

/// A name that fits in an aclmdlIODims.
std::string ShortName(const ModelView::Port& port, Ports side, size_t index) {
  if (port.name.size() < ACL_MAX_TENSOR_NAME_LEN) return port.name;
  return (side == kInputs ? "acl_input_" : "acl_output_") + std::to_string(index);
}

std::optional<size_t> FindPort(const ModelView& view, Ports side, std::string_view name) {
  const auto& ports = view.*side;
  for (size_t i = 0; i < ports.size(); ++i)
    if (ports[i].name == name || ports[i].bare_name == name || ShortName(ports[i], side, i) == name) return i;
  return std::nullopt;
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

aclError GetPortDims(const char* function, const aclmdlDesc* desc, Ports side, size_t index,
                     aclmdlIODims* dims) {
  return Guard(function, [&] {
    const ModelView::Port& port = PortOf(desc, side, index);
    StoreDims(port.spec.shape, ShortName(port, side, index), dims);
  });
}

aclError GetPortIndex(const char* function, const aclmdlDesc* desc, Ports side, const char* name,
                      size_t* index) {
  return Guard(function, [&] {
    if (const auto found = FindPort(ViewOf(desc), side, NotNull(name, "name"))) {
      *NotNull(index, "index") = *found;
      return;
    }
    std::string names;
    for (const ModelView::Port& port : ViewOf(desc).*side) names.append(" '").append(port.name).append("'");
    Fail(ACL_ERROR_INVALID_PARAM, "the model has no '%s', only%s", name, names.c_str());
  });
}

Region GearInput(Dataset& dataset, size_t index) {
  return dataset.Carrier(index, "the input " ACL_DYNAMIC_TENSOR_NAME);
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
  GearInput(*Handles<Dataset>::Get(dataset), index).Leave(values);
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

void StoreDims(std::span<const int64_t> shape, const std::string& name, aclmdlIODims* dims) {
  NotNull(dims, "dims");
  if (shape.size() > ACL_MAX_DIM_CNT)
    Fail(ACL_ERROR_INVALID_PARAM, "%zu dimensions do not fit in an aclmdlIODims", shape.size());
  dims->name[name.copy(dims->name, sizeof dims->name - 1)] = '\0';
  dims->dimCount = shape.size();
  std::ranges::copy(shape, dims->dims);
}

const ModelView::Port& InputOf(const ModelView& view, size_t index) { return PortOf(view, kInputs, index); }

AippFields ModelView::AippFieldsOf(size_t input, size_t gear) const {
  return AippFields(PropertyOf(model, om::AippFieldsKey(inputs[input].name, gear)));
}

ModelView::ModelView(Model loaded)
    : model(std::move(loaded)),
      largest_gear(engine::LargestGear(model.contents())),
      chosen_gear(largest_gear) {
  for (size_t i = 0; i < model.inputs().size(); ++i) inputs.push_back(DescribePort(*this, i, true));
  for (size_t i = 0; i < model.outputs().size(); ++i) outputs.push_back(DescribePort(*this, i, false));
  AddAippCarriers(*this);
  ReadGears(*this);
}

size_t GearOf(const ModelView& view, Dataset& inputs) {
  if (view.gears == Gears::kNone) return 0;
  const auto chosen = GearInput(inputs, view.inputs.size() - 1).Note<Numbers>();
  if (!chosen) return view.largest_gear;
  const size_t gear = std::ranges::find(view.gear_values, *chosen) - view.gear_values.begin();
  if (gear == view.gear_values.size())
    Fail(ACL_ERROR_GE_PARAM_INVALID, "the gear %s was chosen for another model", ListText(*chosen).c_str());
  return gear;
}

std::vector<Numbers> ShapesOf(const ModelView& view, const Dataset& inputs) {
  std::vector<Numbers> shapes;
  for (size_t i = 0; view.has_ranges() && i < view.model.inputs().size(); ++i) {
    const TensorInfo& info = view.model.inputs()[i];
    Numbers& shape = shapes.emplace_back(info.shape.begin(), info.shape.end());
    const std::lock_guard lock(inputs.entries[i].result->mutex);
    const std::optional<TensorSpec>& given = inputs.entries[i].result->spec;
    // Programs describe a scalar as [1].
    if (!given || (shape.empty() && given->shape == Numbers{1})) continue;
    if (view.inputs[i].aipp == ACL_DATA_WITHOUT_AIPP || given->shape.empty() || shape.empty()) {
      shape = given->shape;
    } else {
      shape[0] = given->shape[0];  // The rest has several spellings, and is fixed.
    }
  }
  return shapes;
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

aclError aclmdlGetDescFromFile(aclmdlDesc* desc, const char* path) {
  return Guard(__func__,
               [&] { Handles<ModelDesc>::Get(desc)->view = std::make_shared<ModelView>(OpenModel(path)); });
}

aclError aclmdlGetDescFromMem(aclmdlDesc* desc, const void* model, size_t size) {
  return Guard(__func__, [&] {
    Handles<ModelDesc>::Get(desc)->view = std::make_shared<ModelView>(CopyModel(model, size));
  });
}

const char* aclmdlGetTensorRealName(const aclmdlDesc* desc, const char* name) {
  return GuardValue(__func__, [&] {
    for (const Ports side : {kInputs, kOutputs})
      if (const auto index = FindPort(ViewOf(desc), side, NotNull(name, "name")))
        return PortOf(desc, side, *index).name.c_str();
    Fail(ACL_ERROR_INVALID_PARAM, "the model has no input or output '%s'", name);
  });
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
  return Guard(__func__, [&] {
    const ModelView::Port& port = PortOf(desc, kInputs, index);
    Numbers shape = port.spec.shape;
    if (shape.size() == 4 && ViewOf(desc).AippFieldsOf(index, 0).Whole("input_format") == ACL_YUV420SP_U8)
      shape = {shape[0], shape[1] < 0 ? -1 : shape[1] / 3 * 2, shape[2], 3};
    StoreDims(shape, ShortName(port, kInputs, index), dims);
  });
}

aclError aclmdlGetInputDimsRange(const aclmdlDesc* desc, size_t index, aclmdlIODimsRange* ranges) {
  return Guard(__func__, [&] {
    const Numbers& shape = PortOf(desc, kInputs, index).spec.shape;
    const ModelView& view = ViewOf(desc);
    if (shape.size() > ACL_MAX_DIM_CNT)
      Fail(ACL_ERROR_INVALID_PARAM, "%zu dimensions do not fit", shape.size());
    NotNull(ranges, "dimsRange")->rangeCount = view.gears == Gears::kNone ? shape.size() : 0;
    for (size_t axis = 0; axis < ranges->rangeCount; ++axis) {
      const bool is_open = shape[axis] < 0;
      ranges->range[axis][0] = is_open ? view.model.inputs()[index].least_shape[axis] : shape[axis];
      ranges->range[axis][1] = is_open ? view.model.inputs()[index].shape[axis] : shape[axis];
    }
  });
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

aclError aclmdlGetInputDimsV2(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims) {
  return GetPortDims(__func__, desc, kInputs, index, dims);
}

aclError aclmdlGetCurOutputDims(const aclmdlDesc* desc, size_t index, aclmdlIODims* dims) {
  return Guard(__func__, [&] {
    const ModelView::Port& port = PortOf(desc, kOutputs, index);
    const ModelView& view = ViewOf(desc);
    if (view.has_ranges())
      Fail(ACL_ERROR_API_NOT_SUPPORT,
           "the model has shape ranges; ask aclmdlGetDatasetTensorDesc after a run");
    StoreDims(view.model.outputs(view.chosen_gear)[index].shape, ShortName(port, kOutputs, index), dims);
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
