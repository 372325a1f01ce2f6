// A static site's pages are drawn with nothing chosen. This reads the choices in the address, and shows them.
// Every link loads the page afresh, so the address is the only state. `publishing/browser_data.py` makes the data.
"use strict";
window.minrank = {};
(async ({ page, files, submission }) => {
  const $ = (selector, within = document) => within.querySelector(selector);
  const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
  const amount = (number) => number.toLocaleString("en-US");
  const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  const fold = (text) => text.toUpperCase().toLowerCase();
  const range = (length) => Array.from({ length }, (_, at) => at);

  // In `html`, each value is escaped unless it is marked as HTML already.
  const marked = (text) => ({ html: text });
  const written = (value) => Array.isArray(value) ? value.map(written).join("")
    : value?.html ?? String(value ?? "").replace(/[&<>"']/g, (each) => `&#${each.charCodeAt(0)};`);
  const html = (parts, ...values) => marked(parts.reduce((all, part, at) => all + written(values[at - 1]) + part));
  const fill = (element, content) => { element.innerHTML = written(content); };
  const after = (element, content) => element.insertAdjacentHTML("afterend", written(content));

  // The address. A link has only its changes, and under `~` what they take away, until `relink` adds the rest.

  const changed = (before, changes) => {
    const state = new URLSearchParams(before);
    for (const name of (changes.get("~") ?? "").split(".")) state.delete(name);
    for (const [name, value] of changes) state.set(name, value);
    if (state.get("filter") === "only" && !state.has("submission")) state.delete("filter");
    state.delete("~");
    return state;
  };
  const state = changed("", new URLSearchParams(location.search));
  const link = (changes, lapsed = "") => `?${new URLSearchParams({ ...changes, "~": lapsed })}`;
  const changesOf = (anchor) => new URL(anchor.href).searchParams;
  const words = fold(state.get("q") ?? "").split(/\s+/).filter(Boolean);

  function relink() {
    for (const anchor of $$('a[href*="~="], a[href*="%7E="]')) {
      if (anchor.closest(".description, #receipt")) continue;
      const [file] = anchor.getAttribute("href").split("?"), rest = String(changed(state, changesOf(anchor)));
      anchor.setAttribute("href", (rest ? `${file}?${rest}` : file || "?") + anchor.hash);
    }
    for (const form of $$("form[role=search]")) {
      $$("[type=hidden]", form).forEach((each) => each.remove());
      const kept = [...state].filter(([name]) => !["q", "page", "groups", "baseline", "self-reported"].includes(name));
      after(form.lastElementChild, kept.map(([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`));
      form.q.value = state.get("q") ?? "";
    }
  }

  function mark(pills, name, value) {
    for (const pill of pills) pill.ariaCurrent = changesOf(pill).get(name) === value ? "true" : null;
  }

  // Lists

  const pagerOf = (parameter, within = document) => $(`.pager[data-parameter="${parameter}"]`, within);

  // Fills a pager in, and gives those of the rows that are on its page.
  function paged(pager, rows) {
    const { what, parameter, anchor } = pager.dataset, size = Number(pager.dataset.size);
    const last = Math.max(1, Math.ceil(rows.length / size)), wanted = Number(state.get(parameter) || 1);
    const number = !Number.isInteger(wanted) ? 1 : wanted < 1 || wanted > last ? last : wanted;
    const start = (number - 1) * size, end = Math.min(rows.length, start + size);
    const links = [
      ["First", 1, "first", number > 2], ["Previous", number - 1, "prev", number > 1],
      ["Next", number + 1, "next", number < last], ["Last", last, "last", number < last - 1],
    ].filter((each) => each[3]);
    fill(pager, html`<span class="muted">${what} ${amount(start + 1)} to ${amount(end)} of ${amount(rows.length)}</span>
      ${links.map(([label, to, relation]) =>
        html`<a class="button quiet" rel="${relation}" href="${link({ [parameter]: to }) + anchor}">${label}</a> `)}`);
    pager.hidden = last === 1;
    pager.dataset.done = "";
    return rows.slice(start, end);
  }

  // Pages what the script has not drawn: a list that is whole, or else its first page.
  function pageTheRest() {
    for (const pager of $$(".pager:not([data-done])")) {
      const before = pager.previousElementSibling, list = $("tbody", before) ?? before, count = Number(pager.dataset.count);
      const whole = count > pager.dataset.size && list.children.length === count && pager.dataset.parameter !== "columns";
      const shown = paged(pager, whole ? [...list.children] : range(count));
      if (whole) list.replaceChildren(...shown);
    }
  }

  // Of the parts that are drawn for each choice, shows the one that the address asks for, or else the first.
  function chooseParts() {
    for (const parent of new Set($$("[data-when]").map((each) => each.parentElement))) {
      const parts = $$(":scope > [data-when]", parent).map((part) => [part, new URLSearchParams(part.dataset.when)]);
      const wanted = [...parts[0][1]].map(([name, usual]) =>
        [name, parts.some(([, when]) => when.get(name) === state.get(name)) ? state.get(name) : usual]);
      for (const [part, when] of parts) part.hidden = !wanted.every(([name, value]) => when.get(name) === value);
    }
  }

  // `valueOf(row, key)` may be null, and such rows come last in either direction. Equal rows keep their order.
  function sorted(rows, table, keys, usual, valueOf) {
    const asked = state.get("sort") ?? "", sort = keys.includes(asked.replace(/^-/, "")) ? asked : usual;
    const key = sort.replace(/^-/, ""), descending = sort !== key;
    for (const anchor of $$("th[aria-sort] a", table)) {
      const changes = changesOf(anchor), own = changes.get("sort").replace(/^-/, "");
      changes.set("sort", (own === key ? !descending : own !== "name") ? `-${own}` : own);
      anchor.setAttribute("href", `?${changes}${anchor.hash}`);
      anchor.parentElement.ariaSort = own !== key ? "none" : descending ? "descending" : "ascending";
    }
    return rows.map((row) => [valueOf(row, key), row])
      .sort(([a], [b]) => (a === null) - (b === null) || ((a > b) - (a < b)) * (descending ? -1 : 1))
      .map(([, row]) => row);
  }

  // Groups

  const groupName = (facet, name) => (Object.hasOwn(facet.shown, name) ? facet.shown[name] : name) || `(no ${facet.title})`;
  const chosenFacet = (facets) => facets.find((each) => each.name === state.get("by"));

  // Draws the choice of a group. Gives the chosen facet and the place of the chosen group, which may be -1.
  function chooseGroup({ facets, listedGroups }) {
    const nav = $("#facets"), name = state.get("group");
    const facet = chosenFacet(facets) ?? (!state.get("by") && facets.find((each) => each.groups.includes(name)));
    const group = facet ? facet.groups.indexOf(name) : -1;
    if (name !== null && group < 0) {
      after(nav ?? $(".toolbar"), html`<p class="notice bad" role="alert">This board has no results for such a group of cases.</p>`);
    }
    if (!facet) return [facet, group];
    mark($$("a", nav), "by", facet.name);
    const only = group < 0 ? "" : name ? html`Only <code>${groupName(facet, name)}</code>.` : `Only cases with no ${facet.title}.`;
    after(nav.lastElementChild, html` <span class="muted" id="group">${only}</span>
      <a href="${link({}, "by.group.page.columns.groups")}">Whole atlas</a>`);
    if (group < 0) {
      after(nav, html`<nav class="pills" id="groups" aria-label="${capital(facet.title)}"></nav>
        <nav class="pager" aria-label="Pages of groups" data-what="Groups" data-parameter="groups" data-anchor=""
          data-size="${listedGroups}"></nav>${marked($("#small-groups").innerHTML)}`);
      fill($("#groups"), paged(pagerOf("groups"), facet.groups).map((each) =>
        html`<a href="${link({ group: each }, "groups.page")}">${groupName(facet, each)}</a> `));
    }
    return [facet, group];
  }

  // The pages

  function board({ board: data }) {
    const [facet, group] = $("#board") ? chooseGroup(data) : [null, -1];
    const ranking = group < 0 ? null : facet.rankings[facet.codes[group]], tag = state.get("tag");
    const rows = data.entries.map((entry, at) => {
      const tr = $(`#row-${entry.submission}`), table = tr.closest("table");
      if (!ranking) return { ...entry, tr, table, place: at };
      const [variant, place, rank] = ranking.rows[at], { cells, values } = data.variants[variant];
      $$("td:not(.tags)", tr).forEach((each) => each.remove());
      after(tr.cells[0], cells.map((each) => marked(data.pieces[each])));
      $(".rank", tr).textContent = rank ?? "";
      return { ...entry, tr, table, place, values };
    }).sort((a, b) => a.place - b.place);
    if (ranking) {
      $(".moved")?.remove();
      $$("caption").forEach((each) => { each.textContent = each.textContent.replace(/, each above .*/, ""); });
      $(".lead").innerHTML = data.pieces[ranking.lead];
      $("#board-hint").innerHTML = data.pieces[ranking.hint];
      const cases = $('#board-hint [href*="group="]');
      cases?.setAttribute("href", cases.getAttribute("href") + encodeURIComponent(facet.groups[group]));
    }
    for (const table of new Set(rows.map((row) => row.table))) {
      let own = rows.filter((row) => row.table === table);
      const box = table.parentElement, pager = box.nextElementSibling;
      if (table.id === "board") {
        own = own.filter((row) => words.every((word) => row.searched.some((text) => fold(text).includes(word))));
        own = own.filter((row) => !tag || row.tags.includes(tag.toLowerCase()));
        own = sorted(own, table, data.keys, "-score", (row, key) => row.values[data.keys.indexOf(key)]);
        if (tag) {
          after(box.previousElementSibling, html`<p>Only entries tagged <span class="chip">${tag}</span>
            <a class="aside" href="${link({}, "tag.page")}">show all</a></p>`);
        }
        if (!own.length) {
          box.hidden = $("#board-hint").hidden = true;
          after(pager, html`<div class="empty"><h2>No entry or owner matches${words.length ? ` “${state.get("q").trim()}”` : ""}</h2>
            <p><a href="${link({}, "q.tag.page")}">Show the whole board</a></p></div>`);
        }
      }
      table.tBodies[0].replaceChildren(...paged(pager, own).map((row) => row.tr));
    }
  }

  function heat({ heat: data }) {
    const facet = chosenFacet(data.facets) ?? data.facets[0], table = $("#heat");
    const groups = paged(pagerOf("columns"), facet.order), shown = new Set(groups);
    const slant = groups.some((each) => [...facet.groups[each]].length > data.longestLevel) ? "upright" : "level";
    const columns = facet.columns.map(([group, side, caught], at) => ({ group, side, caught, at }))
      .filter((column) => shown.has(column.group));
    const choice = (column) => new URLSearchParams({ by: facet.name, group: facet.groups[column.group] });
    const uncaught = (column) => column.caught === 0 ? " uncaught" : "";
    const redraw = (row, cells) => {
      [...row.cells].slice(2).forEach((each) => each.remove());
      after(row.cells[1], cells);
    };
    mark($$('.pills[aria-label="Break down by"] a'), "by", facet.name);
    $(".lead").textContent = `Who misses what: ${data.measure}, by ${facet.title}${facet.counted ? ", hardest first" : ""}.`;
    table.caption.textContent = `${capital(data.measure)}, for each entry and ${facet.title}`;
    redraw(table.tHead.rows[0], columns.map((column) => html`<th scope="col" class="${slant}${uncaught(column)}">
      <a href="${data.board}?${choice(column)}"><span><bdi>${groupName(facet, facet.groups[column.group])}</bdi>
        ${column.side ? html`<small>${column.side}</small>` : ""}</span></a></th>`));
    fill(table.tBodies[0], paged(pagerOf("page"), range(data.entries.length)).map((entry) => html`<tr>
      ${marked(data.entries[entry].cells)}
      ${columns.map((column) => marked(data.pieces[facet.cells[entry][column.at]]
        .replace('href="', () => `href="${written(`${data.entries[entry].page}?${choice(column)}`)}`)))}</tr>`));
    if (facet.counted) {
      redraw(table.tFoot.rows[0], columns.map((column) =>
        html`<td class="cell${uncaught(column)}">${column.caught === null ? "n/a" : amount(column.caught)}</td>`));
    } else {
      $$("#heat tfoot, #uncaught").forEach((each) => each.remove());
    }
  }

  const titleOf = (data, at) => data.titles.distinct[data.titles.codes[at]];
  const sortOf = (data, at) => data.sorts.distinct[data.sorts.codes[at]];
  const pageOf = (data, at) => `cases/${data.pages[at]}.html${data.track && `?${new URLSearchParams({ track: data.track })}`}`;
  const inGroup = (data, facet, group) => range(data.ids.length)
    .filter((at) => group < 0 || sortOf(data, at)[1 + data.facets.findIndex((each) => each.name === facet.name)].includes(group));

  function cases({ cases: data }) {
    const table = $("#cases");
    if (!table) return;
    const ranked = data.entries.filter((each) => each.ranked), counted = ranked.filter((each) => each.counted);
    const outcome = (entry, at) => data.outcomes[entry.verdicts[at]];
    const wrong = data.ids.map((_, at) => counted.reduce((count, entry) => count + !outcome(entry, at).correct, 0));
    const within = inGroup(data, ...chooseGroup(data))
      .filter((at) => words.every((word) => fold(`${data.ids[at]} ${titleOf(data, at)}`).includes(word)));
    const only = state.get("filter") === "only" && ranked.find((each) => String(each.submission) === state.get("submission"));
    const filters = new Map([
      [null, () => true],
      ["all-wrong", (at) => wrong[at] === Math.max(1, counted.length)],
      ["disputed", (at) => data.disputed[at]],
      ["only", only && ((at) => !outcome(only, at).correct && wrong[at] === Number(only.counted))],
    ]);
    const filter = filters.get(state.get("filter")) ? state.get("filter") : null;
    const found = within.filter(filters.get(filter)).sort((a, b) => wrong[b] - wrong[a]);

    const pills = $$(".toolbar .pills a");
    mark(pills, "filter", filter);
    for (const pill of pills) $(".count", pill).textContent = amount(within.filter(filters.get(changesOf(pill).get("filter"))).length);
    if (only) {
      after(pills.at(-1), html` <a href="${link({}, "page")}" aria-current="true">Only <bdi>${only.label}</bdi> is wrong
        <span class="count">${amount(found.length)}</span></a>`);
    }
    const entries = paged(pagerOf("columns"), ranked), upright = entries.length > data.roomyColumns;
    $$("thead th", table).slice(2).forEach((each) => each.remove());
    after($("thead .number", table), entries.map((entry) => html`<th scope="col" class="${upright ? "upright" : "level"}">
      <a href="${link({ filter: "only", submission: entry.submission }, "page")}" title="The cases on which only this entry is wrong">
        <span><bdi>${entry.label}</bdi>${upright ? "" : html`<small>${entry.version}</small>`}</span></a></th>`));
    const brief = (text) => text.length > 125 ? `${text.slice(0, 117).replace(/ [^ ]*$/, "")}...` : text;
    fill(table.tBodies[0], paged(pagerOf("page"), found).map((at) => html`<tr>
      <th scope="row" class="name"><a href="${pageOf(data, at)}"><span class="who"><bdi>${data.ids[at]}</bdi>${
        titleOf(data, at) && html`<small>${brief(titleOf(data, at))}</small>`}
        ${ranked.filter((entry) => entry.known[at]).map((entry) =>
          html`<small><bdi>${entry.label}</bdi> · ${marked(entry.known[at])}</small> `)}</span></a></th>
      <td class="number">${amount(wrong[at])}</td>
      ${entries.map((entry) => marked(outcome(entry, at).cells[Number(upright && sortOf(data, at)[0])]))}</tr>`));
    if (!found.length) {
      table.parentElement.hidden = pagerOf("columns").hidden = true;
      after(table.parentElement, html`<div class="empty"><h2>No case matches</h2><p><a href="?">Show every case</a></p></div>`);
    }
  }

  function entry({ groups: data, cases }) {
    const facet = chosenFacet(data.facets) ?? data.facets[0], name = state.get("group");
    const codes = facet?.codes[data.submissions.indexOf(Number(submission))], group = facet?.groups.indexOf(name) ?? -1;
    if (facet) breakdown(facet, codes);
    if (!["group", "show", "page"].some((each) => state.has(each))) return;
    if (group >= 0) {
      fill($("#cases h2"), html`Cases ${name ? html`in <code>${groupName(facet, name)}</code>` : `with no ${facet.title}`}
        <a class="aside" href="${link({}, "group.show.page")}#cases">show all</a>`);
      if ($("#verdict-counts")) $("#verdict-counts").outerHTML = facet.counts[codes[group]];
    }
    if ($("#cases .cases")) caseList(cases, inGroup(cases, facet, group));
  }

  // It comes drawn with a row for each of the distinct totals, and `codes` has each group's.
  function breakdown(facet, codes) {
    const view = Object.hasOwn(facet.sections, state.get("view")) ? state.get("view") : Object.keys(facet.sections)[0];
    $("#by-group").innerHTML = facet.sections[view];
    const about = new Map(facet.about);
    const groups = sorted(range(facet.groups.length), $("#breakdown"), ["name", ...facet.keys], "-wrong",
      (at, key) => key === "name" ? at : facet.values[codes[at]][facet.keys.indexOf(key)]);
    for (const section of $$("#by-group section:has(tbody)")) {
      const body = $("tbody", section), drawn = [...body.rows];
      body.replaceChildren(...paged(pagerOf("groups", section), groups).map((at) => {
        const row = drawn[codes[at]].cloneNode(true), name = facet.groups[at];
        fill(row.cells[0], html`<a href="${link({ group: name }, "show.page")}#cases"><span class="who"><bdi>${
          groupName(facet, name)}</bdi>${section.id === "breakdown" ? marked(about.get(name) ?? "") : ""}</span></a>`);
        return row;
      }));
    }
  }

  function caseList(data, within) {
    const own = data.entries.find((each) => each.submission === Number(submission));
    const outcome = (at) => data.outcomes[own.verdicts[at]];
    const choices = [
      ["notable", "needs a look", within.filter((at) => !outcome(at).correct || outcome(at).names.length > 1)],
      ...data.terms.map(([name, title]) => [name, title, within.filter((at) => outcome(at).names.includes(name))]),
      ["all", "all", within],
    ].filter(([, , some]) => some.length);
    const chosen = choices.find(([name]) => name === state.get("show"))
      ?? choices.find(([name]) => name === "notable") ?? choices.at(-1) ?? ["", "", []];
    fill($("#cases .pills"), choices.map(([name, title, some]) => html`<a href="${link({ show: name }, "page")}#cases"${
      name === chosen[0] ? marked(' aria-current="true"') : ""}>${capital(title)} <span class="count">${amount(some.length)}</span></a> `));
    const listed = chosen[2].sort((a, b) => outcome(a).correct - outcome(b).correct);
    $("#cases .cases").hidden = !listed.length;
    fill($("#cases .cases"), paged(pagerOf("page"), listed).map((at) => html`<details class="case">
      <summary>${marked(outcome(at).chips)} <code>${data.ids[at]}</code>
        ${titleOf(data, at) && html`<span class="muted">${titleOf(data, at)}</span>`} ${marked(own.known[at] ?? "")}</summary>
      <p class="hint"><a href="../${pageOf(data, at)}#entry-${submission}">This case on its own page</a></p></details>`));
  }

  // One page has a case's verdicts on every track. Each later track's other pages end in its number.
  function keepTrack() {
    const pills = $$('.pills[aria-label="Tracks"] a');
    const place = pills.findIndex((pill) => changesOf(pill).get("track") === state.get("track"));
    if (place < 1) return;
    mark(pills, "track", state.get("track"));
    pills.at(-1).nextElementSibling.textContent = $("#verdicts > :not([hidden])").dataset.meaning;
    for (const anchor of $$(".tabs a, #case dd a")) anchor.setAttribute("href", anchor.getAttribute("href").replace(".html", `-${place + 1}.html`));
  }

  chooseParts();
  if (page === "case") keepTrack();
  if (files && String(state)) {
    const load = (src) => new Promise((onload, onerror) =>
      document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));
    if (await Promise.all(files.split(" ").map(load)).catch(() => false)) ({ board, heat, cases, entry })[page](window.minrank);
    else after($("main header"), html`<p class="notice bad" role="alert">The data for these choices could not be loaded, so the page shows none of them.</p>`);
  }
  pageTheRest();
  relink();
  if (location.hash && String(state)) document.getElementById(location.hash.slice(1))?.scrollIntoView();
  document.documentElement.dataset.ready = "";
})(document.currentScript.dataset);
