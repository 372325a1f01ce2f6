#!/usr/bin/env node
// Accepts a receipt whose hashes, links and summary are right. An exception exits with 1, which rejects.
const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");

const receipt = JSON.parse(readFileSync(process.argv[2], "utf8"));
let head = "0".repeat(64);
let total = 0;
for (const { prev, seq, time, item, cents, hash } of receipt.entries) {
  const text = [prev, seq, time, item, cents].join("|");
  if (prev !== head || hash !== createHash("sha256").update(text).digest("hex")) process.exit(1);
  head = hash;
  total += cents;
}
process.exit(receipt.head === head && receipt.total === total && receipt.count === receipt.entries.length ? 0 : 1);
