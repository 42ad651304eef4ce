#include "omlite/ops/nn/stripes.h"

#include <string>

#include "omlite/ops/infer.h"

namespace omlite::ops {
namespace {

/// Shows a part's attributes under names that start with the part's.
class PartFields final : public FieldVisitor {
 public:
  PartFields(FieldVisitor& whole, std::string_view part) : whole_(whole), prefix_(std::string(part) + "_") {}

  void operator()(std::string_view name, bool& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, int64_t& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, float& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, Ints& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, Dim& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, Dims& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, std::vector<float>& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, DataType& value) override { whole_(Full(name), value); }
  void operator()(std::string_view name, Expression& value) override { whole_(Full(name), value); }
  void Choice(std::string_view name, size_t& value, std::span<const std::string_view> choices) override {
    whole_.Choice(Full(name), value, choices);
  }

 private:
  std::string Full(std::string_view name) const { return prefix_ + std::string(name); }

  FieldVisitor& whole_;
  std::string prefix_;
};

/// An absent part still shows its default attributes, so that every use lists the same names.
template <typename T>
void VisitPart(FieldVisitor& visit, std::string_view name, std::optional<T>& part) {
  bool present = part.has_value();
  T value = part.value_or(T{});
  visit(name, present);
  PartFields fields(visit, name);
  value.Fields(fields);
  part = present ? std::optional(value) : std::nullopt;
}

}  // namespace

void Stripes::Fields(FieldVisitor& visit) {
  VisitPart(visit, "before", before);
  VisitPart(visit, "depthwise", depthwise);
  VisitPart(visit, "pool", pool);
  VisitPart(visit, "after", after);
}

Result<std::vector<Stripes::Layer>> Stripes::Layers(const ValueTypes& inputs) const {
  if (depthwise.has_value() == pool.has_value())
    return Invalid("it needs either a depthwise convolution or a pool");
  const auto own_inputs = [](const std::optional<Conv>& conv) { return conv ? conv->epilogue.inputs : 0; };
  OMLITE_TRY(RequireInputs(inputs, 1 + own_inputs(before) + own_inputs(depthwise) + own_inputs(after)));

  std::vector<Layer> layers;
  size_t next = 1;
  for (const std::optional<Conv>* conv : {&before, &depthwise, &after}) {
    if (!*conv && conv != &depthwise) continue;
    Layer layer{*conv ? Op(**conv) : Op(*pool), next, {layers.empty() ? inputs[0] : layers.back().output}};
    for (size_t own = 0; own < own_inputs(*conv); ++own) layer.inputs.push_back(inputs[next++]);
    OMLITE_ASSIGN(const ValueTypes outputs, layer.op.Infer(layer.inputs));
    layer.output = outputs[0];
    layers.push_back(std::move(layer));
  }
  return layers;
}

Result<ValueTypes> Stripes::Infer(const ValueTypes& inputs) const {
  OMLITE_ASSIGN(const auto layers, Layers(inputs));
  return ValueTypes{layers.back().output};
}

Dim Stripes::Macs(const ValueTypes& inputs) const {
  Dim macs = 0;
  for (const Layer& layer : *Layers(inputs)) macs += layer.op.Macs(layer.inputs);
  return macs;
}

Result<Tensors> Stripes::Evaluate(const Tensors& inputs) const {
  OMLITE_ASSIGN(const auto layers, Layers(TypesOf(inputs)));
  Tensors values = {inputs[0]};
  for (const Layer& layer : layers) {
    for (size_t own = 0; own + 1 < layer.inputs.size(); ++own)
      values.push_back(inputs[layer.first_input + own]);
    OMLITE_ASSIGN(values, layer.op.Evaluate(values));
  }
  return values;
}

}  // namespace omlite::ops
