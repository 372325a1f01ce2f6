// Accepts a receipt whose hashes, links and summary are right. It reads a line for each case, and answers with one.
const { createHash } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { createInterface } = require("node:readline");

function check(receipt) {
  let head = "0".repeat(64);
  let total = 0;
  for (const { prev, seq, time, item, cents, hash } of receipt.entries) {
    const text = [prev, seq, time, item, cents].join("|");
    if (prev !== head) throw new Error(`entry ${seq} does not follow the one before`);
    if (hash !== createHash("sha256").update(text).digest("hex")) throw new Error(`entry ${seq} has the wrong hash`);
    head = hash;
    total += cents;
  }
  if (receipt.head !== head || receipt.total !== total || receipt.count !== receipt.entries.length) {
    throw new Error("the summary does not match the entries");
  }
}

// Only answers may go to standard output. Use console.error for anything else.
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, path } = JSON.parse(line);
  try {
    check(JSON.parse(readFileSync(path, "utf8")));
    console.log(JSON.stringify({ id, accept: true }));
  } catch (error) {
    console.log(JSON.stringify({ id, accept: false, message: error.message }));
  }
});
