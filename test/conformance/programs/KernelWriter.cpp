#include "test/conformance/programs/KernelWriter.h"

#include "llvm/ADT/StringExtras.h"

#include <utility>

using namespace conformance;

static std::string typeOf(const Value &value) {
  return value.isRow ? "tensor<?x" + mlirName(value.type) + ">"
                     : mlirName(value.type);
}

static std::string declare(const Value &value) {
  return value.name + ": " + typeOf(value) +
         (value.isUnsigned ? " unsigned" : "");
}

static std::string list(const Values &values,
                        const std::function<std::string(const Value &)> &show) {
  return llvm::join(llvm::map_range(values, show), ", ");
}

static std::string names(const Values &values) {
  return list(values, &Value::name);
}

static std::string namesAndTypes(const Values &values) {
  if (values.empty())
    return "";
  return names(values) + " : " + list(values, typeOf);
}

static std::string initClause(const Values &init) {
  return init.empty() ? "" : " init(" + names(init) + ")";
}

static std::string literal(DType type, uint64_t bits) {
  if (type == DType::Bool)
    return bits ? "true" : "false";
  return "0x" + llvm::utohexstr(bits);
}

Value KernelWriter::fresh(DType type, bool isRow) {
  return {"%v" + std::to_string(valueCount++), type, isRow};
}

Values KernelWriter::fresh(const Values &like, bool isRow) {
  Values values;
  for (const Value &value : like)
    values.push_back(fresh(value.type, isRow));
  return values;
}

void KernelWriter::addLine(const std::string &line) {
  lines += indent + line + "\n";
}

Value KernelWriter::define(DType type, const std::string &op) {
  Value value = fresh(type);
  addLine(value.name + " = " + op);
  return value;
}

Value KernelWriter::rowArgument(DType type, bool isUnsigned) {
  Value row = fresh(type, /*isRow=*/true);
  row.isUnsigned = isUnsigned;
  arguments.push_back(declare(row));
  return row;
}

Value KernelWriter::scalarArgument(DType type,
                                   std::optional<uint64_t> defaultBits,
                                   bool isUnsigned, bool isNonNegative) {
  Value scalar = fresh(type);
  scalar.isUnsigned = isUnsigned;
  arguments.push_back(declare(scalar) + (isNonNegative ? " nonnegative" : ""));
  if (defaultBits)
    arguments.back() += " = " + literal(type, *defaultBits);
  return scalar;
}

void KernelWriter::result(const Value &value, const std::string &label) {
  std::string name = label + "_" + std::to_string(results.size());
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  results.push_back(declare({name, value.type, value.isRow, value.isUnsigned}));
  returned.push_back(value);
}

void KernelWriter::resultInPlace(const Value &value, const Value &argument) {
  results.push_back(declare(argument).substr(1) + " in_place");
  returned.push_back(value);
}

Value KernelWriter::constant(DType type, uint64_t bits) {
  return define(type, "arith.constant " + literal(type, bits) +
                          (type == DType::Bool ? "" : " : " + mlirName(type)));
}

Value KernelWriter::fact(const std::string &op) {
  return define(DType::I64, op);
}

Value KernelWriter::index() { return fact("tally.index"); }

Value KernelWriter::length() { return fact("tally.length"); }

Value KernelWriter::asStored(const Value &value, const Value &argument) {
  return define(value.type, "tally.as_stored " + value.name + " in \"" +
                                argument.name.substr(1) +
                                "\" : " + typeOf(value));
}

Value KernelWriter::apply(const ScalarOp &op, const Values &operands) {
  return define(op.result,
                op.head + " " + names(operands) + " : " +
                    typeOf(operands.back()) +
                    (op.isConversion ? " to " + mlirName(op.result) : ""));
}

Value KernelWriter::apply(const std::string &head, const Values &operands) {
  return apply(ScalarOp{head, {}, operands.back().type}, operands);
}

Value KernelWriter::convert(const std::string &head, const Value &value,
                            DType to) {
  return apply(ScalarOp{head, {value.type}, to, true}, {value});
}

std::string KernelWriter::writeRegion(const std::function<Values()> &body) {
  std::string outerLines = std::exchange(lines, "");
  std::string outerIndent = std::exchange(indent, indent + "  ");
  addLine("tally.yield " + namesAndTypes(body()));
  indent = outerIndent;
  addLine("}");
  return std::exchange(lines, outerLines);
}

Values KernelWriter::map(const Values &rows,
                         const std::function<Values(Values)> &body) {
  Values elements = fresh(rows, /*isRow=*/false), yielded;
  std::string region = writeRegion([&] { return yielded = body(elements); });
  std::vector<std::string> inputs;
  for (auto [element, row] : llvm::zip_equal(elements, rows))
    inputs.push_back(element.name + " = " + namesAndTypes({row}));
  Values outputs = fresh(yielded, /*isRow=*/true);
  addLine(names(outputs) + (outputs.empty() ? "" : " = ") + "tally.map (" +
          llvm::join(inputs, ", ") + ") -> (" + list(outputs, typeOf) + ") {");
  lines += region;
  return outputs;
}

Values
KernelWriter::reduce(const Values &rows, const Values &init,
                     const std::function<Values(Values, Values)> &combiner) {
  Values lower = fresh(rows, /*isRow=*/false);
  Values upper = fresh(rows, /*isRow=*/false);
  Values state = fresh(rows, /*isRow=*/false);
  addLine(names(state) + " = tally.reduce " + names(rows) + initClause(init) +
          " : " + list(rows, typeOf) + " {");
  addLine("^bb0(" + list(lower, declare) + ", " + list(upper, declare) + "):");
  lines += writeRegion([&] { return combiner(lower, upper); });
  return state;
}

Value KernelWriter::check(const std::string &kind, const Value &row,
                          const Values &init) {
  return define(DType::Bool, "tally.check " + kind + " " + row.name +
                                 initClause(init) + " : " + typeOf(row));
}

std::string KernelWriter::text() const {
  return "tally.kernel @generated(" + llvm::join(arguments, ", ") +
         ")\n    -> (" + llvm::join(results, ", ") + ") {\n" + lines +
         "  tally.return " + namesAndTypes(returned) + "\n}\n";
}
