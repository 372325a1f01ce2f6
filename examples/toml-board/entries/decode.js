// Reads TOML on standard input with the package that its argument names, and prints toml-test's JSON.
const { readFileSync } = require("node:fs");

const PARSERS = {
  "smol-toml": (toml, text) => toml.parse(text, { integersAsBigInt: true }),
  "@ltd/j-toml": (toml, text) => toml.parse(text, { joiner: "\n", bigint: true }),
};
const TYPES = { boolean: "bool", bigint: "integer", number: "float", string: "string" };

function dateType(text) {
  if (!text.includes("T")) return text.includes(":") ? "time-local" : "date-local";
  return /(Z|[+-]\d\d:\d\d)$/.test(text) ? "datetime" : "datetime-local";
}

function tagged(value) {
  if (Array.isArray(value)) return value.map(tagged);
  if (typeof value === "number") return { type: "float", value: String(value).replace("Infinity", "inf") };
  if (typeof value !== "object") return { type: TYPES[typeof value], value: String(value) };
  if (typeof value.toISOString === "function") return { type: dateType(value.toISOString()), value: value.toISOString() };
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, tagged(each)]));
}

const name = process.argv[2];
const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(0));
import(name).then((toml) => console.log(JSON.stringify(tagged(PARSERS[name](toml.default ?? toml, text)), null, 1)));
