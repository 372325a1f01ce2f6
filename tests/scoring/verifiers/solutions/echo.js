const deep = (n) => (n ? 1 + deep(n - 1) : 0);
const words = require("fs").readFileSync("/dev/stdin", "utf8").trim().split(/\s+/);
if (words[0] == "1") deep(200000);
words.slice(1).forEach((word, i) => {
  if (i % 2 == 0) console.log(word);
});
