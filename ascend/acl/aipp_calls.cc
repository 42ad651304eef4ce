// The calls that read a model's AIPP, and those that set dynamic AIPP.

#include <algorithm>
#include <cinttypes>
#include <cmath>

#include "omlite/ascend/acl/models.h"

namespace omlite::acl {
namespace {

constexpr int32_t kMostAippPixels = 4096;
constexpr int32_t kMostAippPadding = 32;
constexpr uint64_t kMostAippImages = 65536;

int32_t InRange(int32_t value, int32_t least, int32_t most, const char* name) {
  if (value < least || value > most)
    Fail(ACL_ERROR_INVALID_PARAM, "%s is %d; it must be from %d to %d", name, value, least, most);
  return value;
}

std::array<float, 3> Finite(std::array<float, 3> values) {
  if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
    Fail(ACL_ERROR_INVALID_PARAM, "a channel's value is not a finite number");
  return values;
}

template <typename Change>
aclError ChangeAipp(const char* function, aclmdlAIPP* handle, const Change& change) {
  return Guard(function, [&] { change(*Handles<AippParameters>::Get(handle)); });
}

template <typename Change>
aclError ChangeAippImage(const char* function, aclmdlAIPP* handle, uint64_t index, const Change& change) {
  return ChangeAipp(function, handle, [&](AippParameters& aipp) {
    if (index >= aipp.images.size())
      Fail(ACL_ERROR_INVALID_PARAM, "batchIndex is %" PRIu64 ", but aclmdlCreateAIPP was given %zu", index,
           aipp.images.size());
    AippParameters::Image image = aipp.images[index];
    change(image);
    aipp.images[index] = image;
  });
}

/// `index` is that of an input of the type `named`.
void SetAipp(uint32_t id, aclmdlDataset* dataset, size_t index, aclmdlInputAippType named,
             const aclmdlAIPP* handle) {
  const auto view = FindModel(id).executable->view();
  const ModelView::Port& port = InputOf(*view, index);
  const bool names_image = named == ACL_DATA_WITH_DYNAMIC_AIPP;
  if (port.aipp != named) {
    Fail(ACL_ERROR_INVALID_PARAM,
         "input %zu is not %s; aclmdlGetAippType tells which is, if the aipp_mode was dynamic", index,
         names_image ? "an image with dynamic AIPP" : ACL_DYNAMIC_AIPP_NAME);
  }
  const auto parameters = Handles<AippParameters>::Get(handle);
  CheckAippSource(*parameters,
                  view->AippFieldsOf(names_image ? index : port.partner, 0).Whole("max_src_image_size"));
  Handles<Dataset>::Get(dataset)
      ->Carrier(names_image ? port.partner : index, kAippCarrierName)
      .Leave(*parameters);
}

void StoreStaticAipp(const AippFields& fields, aclAippInfo& info) {
  using Info = aclAippInfo;
  constexpr std::pair<const char*, int8_t Info::*> kSwitches[] = {{"crop", &Info::cropSwitch},
                                                                  {"padding", &Info::paddingSwitch},
                                                                  {"csc_switch", &Info::cscSwitch},
                                                                  {"rbuv_swap_switch", &Info::rbuvSwapSwitch},
                                                                  {"ax_swap_switch", &Info::axSwapSwitch}};
  constexpr std::pair<const char*, int32_t Info::*> kWholes[] = {
      {"src_image_size_w", &Info::srcImageSizeW},
      {"src_image_size_h", &Info::srcImageSizeH},
      {"load_start_pos_w", &Info::loadStartPosW},
      {"load_start_pos_h", &Info::loadStartPosH},
      {"crop_size_w", &Info::cropSizeW},
      {"crop_size_h", &Info::cropSizeH},
      {"left_padding_size", &Info::leftPaddingSize},
      {"right_padding_size", &Info::rightPaddingSize},
      {"top_padding_size", &Info::topPaddingSize},
      {"bottom_padding_size", &Info::bottomPaddingSize},
      {"matrix_r0c0", &Info::matrixR0C0},
      {"matrix_r0c1", &Info::matrixR0C1},
      {"matrix_r0c2", &Info::matrixR0C2},
      {"matrix_r1c0", &Info::matrixR1C0},
      {"matrix_r1c1", &Info::matrixR1C1},
      {"matrix_r1c2", &Info::matrixR1C2},
      {"matrix_r2c0", &Info::matrixR2C0},
      {"matrix_r2c1", &Info::matrixR2C1},
      {"matrix_r2c2", &Info::matrixR2C2},
      {"output_bias_0", &Info::outputBias0},
      {"output_bias_1", &Info::outputBias1},
      {"output_bias_2", &Info::outputBias2},
      {"input_bias_0", &Info::inputBias0},
      {"input_bias_1", &Info::inputBias1},
      {"input_bias_2", &Info::inputBias2},
      {"mean_chn_0", &Info::meanChn0},
      {"mean_chn_1", &Info::meanChn1},
      {"mean_chn_2", &Info::meanChn2}};
  constexpr std::pair<const char*, float Info::*> kNumbers[] = {
      {"min_chn_0", &Info::minChn0},          {"min_chn_1", &Info::minChn1},
      {"min_chn_2", &Info::minChn2},          {"var_reci_chn_0", &Info::varReciChn0},
      {"var_reci_chn_1", &Info::varReciChn1}, {"var_reci_chn_2", &Info::varReciChn2}};
  info.inputFormat = static_cast<aclAippInputFormat>(
      std::clamp<int32_t>(fields.Whole("input_format"), 0, ACL_AIPP_RESERVED));
  for (const auto& [name, member] : kSwitches) info.*member = static_cast<int8_t>(fields.Whole(name));
  for (const auto& [name, member] : kWholes) info.*member = fields.Whole(name);
  for (const auto& [name, member] : kNumbers) info.*member = fields.Number(name);
  info.varReciChn3 = 1;
}

void DescribeAipp(const ModelView& view, size_t index, aclAippInfo& info) {
  const ModelView::Port& port = InputOf(view, index);
  const bool is_static = port.aipp == ACL_DATA_WITH_STATIC_AIPP;
  if (!is_static && port.aipp != ACL_DATA_WITH_DYNAMIC_AIPP)
    Fail(ACL_ERROR_GE_AIPP_NOT_EXIST, "input %zu has no AIPP", index);
  const AippFields first = view.AippFieldsOf(index, 0);
  if (first.empty())
    Fail(ACL_ERROR_API_NOT_SUPPORT, "the file does not list its AIPP's fields; convert the model again");
  if (view.model.gear_count() > ACL_MAX_SHAPE_COUNT)
    Fail(ACL_ERROR_INVALID_PARAM, "the model has too many gears to list");
  info = {};
  if (is_static) StoreStaticAipp(first, info);
  const bool channels_first = first.Whole("channels_first") != 0;
  info.srcFormat = channels_first ? ACL_FORMAT_NCHW : ACL_FORMAT_NHWC;
  info.srcDatatype = ToAcl(static_cast<DataType>(first.Whole("type")));
  info.srcDimNum = 4;
  info.shapeCount = view.model.gear_count();
  for (size_t gear = 0; gear < info.shapeCount; ++gear) {
    const AippFields fields = view.AippFieldsOf(index, gear);
    const TensorInfo& stored = view.model.inputs(gear)[index];
    std::array<int64_t, 4> shape = {stored.shape.empty() ? 1 : stored.shape[0], fields.Whole("height"),
                                    fields.Whole("width"), fields.Whole("channels")};
    if (channels_first) std::rotate(shape.begin() + 1, shape.begin() + 3, shape.end());
    aclAippDims& dims = info.outDims[gear];
    StoreDims(shape, port.name, &dims.srcDims);
    dims.srcSize = aclDataTypeSize(info.srcDatatype);
    for (const int64_t size : shape) dims.srcSize *= size;
    dims.aippOutdims = dims.srcDims;
    dims.aippOutSize = dims.srcSize;
  }
}

}  // namespace
}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclmdlGetAippType(uint32_t id, size_t index, aclmdlInputAippType* type, size_t* attached) {
  return Guard(__func__, [&] {
    const auto view = FindModel(id).executable->view();
    const ModelView::Port& port = InputOf(*view, index);
    *NotNull(type, "type") = port.aipp;
    *NotNull(attached, "dynamicAttachedDataIndex") =
        port.aipp == ACL_DATA_WITH_DYNAMIC_AIPP ? port.partner : ACL_INVALID_NODE_INDEX;
  });
}

aclError aclmdlGetFirstAippInfo(uint32_t id, size_t index, aclAippInfo* info) {
  return Guard(__func__,
               [&] { DescribeAipp(*FindModel(id).executable->view(), index, *NotNull(info, "aippInfo")); });
}

aclmdlAIPP* aclmdlCreateAIPP(uint64_t batch) {
  return GuardValue(__func__, [&] {
    if (batch == 0 || batch > kMostAippImages)
      Fail(ACL_ERROR_INVALID_PARAM, "batchSize is %" PRIu64 "; it must be from 1 to %" PRIu64, batch,
           kMostAippImages);
    auto aipp = std::make_shared<AippParameters>();
    aipp->images.resize(batch);
    return Handles<AippParameters>::Add<aclmdlAIPP>(std::move(aipp));
  });
}

aclError aclmdlDestroyAIPP(const aclmdlAIPP* handle) {
  return Guard(__func__, [&] { Handles<AippParameters>::Remove(handle); });
}

aclError aclmdlSetAIPPInputFormat(aclmdlAIPP* handle, aclAippInputFormat format) {
  return ChangeAipp(__func__, handle, [&](AippParameters& aipp) {
    if (format < ACL_YUV420SP_U8 || format > ACL_YUV400_U8) {
      Fail(ACL_ERROR_INVALID_PARAM,
           "format %d is not supported; use ACL_YUV420SP_U8, ACL_XRGB8888_U8, ACL_RGB888_U8 or ACL_YUV400_U8",
           format);
    }
    aipp.format = format;
  });
}

aclError aclmdlSetAIPPSrcImageSize(aclmdlAIPP* handle, int32_t width, int32_t height) {
  return ChangeAipp(__func__, handle, [&](AippParameters& aipp) {
    InRange(width, 1, kMostAippPixels, "the width");
    aipp.height = InRange(height, 1, kMostAippPixels, "the height");
    aipp.width = width;
  });
}

aclError aclmdlSetAIPPCscParams(aclmdlAIPP* handle, int8_t on, int16_t r0c0, int16_t r0c1, int16_t r0c2,
                                int16_t r1c0, int16_t r1c1, int16_t r1c2, int16_t r2c0, int16_t r2c1,
                                int16_t r2c2, uint8_t out0, uint8_t out1, uint8_t out2, uint8_t in0,
                                uint8_t in1, uint8_t in2) {
  return ChangeAipp(__func__, handle, [&](AippParameters& aipp) {
    aipp.converts = on != 0;
    aipp.matrix = {r0c0, r0c1, r0c2, r1c0, r1c1, r1c2, r2c0, r2c1, r2c2};
    aipp.output_bias = {out0, out1, out2};
    aipp.input_bias = {in0, in1, in2};
  });
}

aclError aclmdlSetAIPPRbuvSwapSwitch(aclmdlAIPP* handle, int8_t on) {
  return ChangeAipp(__func__, handle, [&](AippParameters& aipp) { aipp.swap_rb_uv = on != 0; });
}

aclError aclmdlSetAIPPAxSwapSwitch(aclmdlAIPP* handle, int8_t on) {
  return ChangeAipp(__func__, handle, [&](AippParameters& aipp) { aipp.x_first = on != 0; });
}

aclError aclmdlSetAIPPScfParams(aclmdlAIPP* handle, int8_t on, int32_t input_width, int32_t input_height,
                                int32_t output_width, int32_t output_height, uint64_t index) {
  return ChangeAippImage(__func__, handle, index, [&](const AippParameters::Image&) {
    if (on != 0 && (input_width != output_width || input_height != output_height))
      Fail(ACL_ERROR_FEATURE_UNSUPPORTED, "AIPP does not resize; use acldvppVpcResizeAsync first");
  });
}

aclError aclmdlSetAIPPCropParams(aclmdlAIPP* handle, int8_t on, int32_t left, int32_t top, int32_t width,
                                 int32_t height, uint64_t index) {
  return ChangeAippImage(__func__, handle, index, [&](AippParameters::Image& image) {
    image.columns.crop_start = on == 0 ? 0 : InRange(left, 0, kMostAippPixels - 1, "the crop's left");
    image.rows.crop_start = on == 0 ? 0 : InRange(top, 0, kMostAippPixels - 1, "the crop's top");
    image.columns.crop_size = on == 0 ? 0 : InRange(width, 1, kMostAippPixels, "the crop's width");
    image.rows.crop_size = on == 0 ? 0 : InRange(height, 1, kMostAippPixels, "the crop's height");
  });
}

aclError aclmdlSetAIPPPaddingParams(aclmdlAIPP* handle, int8_t on, int32_t top, int32_t bottom, int32_t left,
                                    int32_t right, uint64_t index) {
  return ChangeAippImage(__func__, handle, index, [&](AippParameters::Image& image) {
    const auto side = [&](int32_t size) {
      return on == 0 ? 0 : InRange(size, 0, kMostAippPadding, "a side's padding");
    };
    image.rows.padding_before = side(top);
    image.rows.padding_after = side(bottom);
    image.columns.padding_before = side(left);
    image.columns.padding_after = side(right);
  });
}

aclError aclmdlSetAIPPDtcPixelMean(aclmdlAIPP* handle, int16_t first, int16_t second, int16_t third,
                                   int16_t /*fourth*/, uint64_t index) {
  return ChangeAippImage(__func__, handle, index, [&](AippParameters::Image& image) {
    image.mean = {static_cast<float>(first), static_cast<float>(second), static_cast<float>(third)};
  });
}

aclError aclmdlSetAIPPDtcPixelMin(aclmdlAIPP* handle, float first, float second, float third,
                                  float /*fourth*/, uint64_t index) {
  return ChangeAippImage(__func__, handle, index,
                         [&](AippParameters::Image& image) { image.min = Finite({first, second, third}); });
}

aclError aclmdlSetAIPPPixelVarReci(aclmdlAIPP* handle, float first, float second, float third,
                                   float /*fourth*/, uint64_t index) {
  return ChangeAippImage(__func__, handle, index,
                         [&](AippParameters::Image& image) { image.scale = Finite({first, second, third}); });
}

aclError aclmdlSetInputAIPP(uint32_t id, aclmdlDataset* dataset, size_t index, const aclmdlAIPP* aipp) {
  return Guard(__func__, [&] { SetAipp(id, dataset, index, ACL_DYNAMIC_AIPP_NODE, aipp); });
}

aclError aclmdlSetAIPPByInputIndex(uint32_t id, aclmdlDataset* dataset, size_t index,
                                   const aclmdlAIPP* aipp) {
  return Guard(__func__, [&] { SetAipp(id, dataset, index, ACL_DATA_WITH_DYNAMIC_AIPP, aipp); });
}

}  // extern "C"
