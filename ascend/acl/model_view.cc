// What a model says of itself: its inputs and outputs.

#include <algorithm>

#include "omlite/ascend/acl/models.h"
#include "omlite/engine/lookup.h"
#include "omlite/models/properties.h"

namespace omlite::acl {
namespace {

using Ports = std::vector<ModelView::Port> ModelView::*;
constexpr Ports kInputs = &ModelView::inputs;
constexpr Ports kOutputs = &ModelView::outputs;

struct ModelDesc {
  static constexpr const char* kName = "model description";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  std::shared_ptr<ModelView> view;
};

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

const ModelView& ViewOf(const aclmdlDesc* desc) {
  const ModelView* view = Handles<ModelDesc>::Get(desc)->view.get();
  if (view == nullptr)
    Fail(ACL_ERROR_INVALID_PARAM, "the model description is empty; call aclmdlGetDesc first");
  return *view;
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

}  // extern "C"
