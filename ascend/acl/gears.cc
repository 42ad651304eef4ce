// Listing and choosing a model's gears.

#include <algorithm>
#include <charconv>

#include "omlite/ascend/acl/models.h"
#include "omlite/models/properties.h"

namespace omlite::acl {
namespace {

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

size_t GearOf(const ModelView& view, Dataset& inputs) {
  if (view.gears == Gears::kNone) return 0;
  const auto chosen = GearInput(inputs, view.inputs.size() - 1).Note<Numbers>();
  if (!chosen) return view.largest_gear;
  const size_t gear = std::ranges::find(view.gear_values, *chosen) - view.gear_values.begin();
  if (gear == view.gear_values.size())
    Fail(ACL_ERROR_GE_PARAM_INVALID, "the gear %s was chosen for another model", ListText(*chosen).c_str());
  return gear;
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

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
