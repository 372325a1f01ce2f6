// Every page works without this file. It pins tables' headers, shows an upload's progress and copies text.

// A wide table scrolls sideways in a box, inside which `position: sticky` cannot follow the page.
addEventListener("scroll", () => {
  for (const head of document.querySelectorAll(".scroll thead")) {
    const table = head.parentElement.getBoundingClientRect();
    const offset = Math.max(0, Math.min(-table.top, table.height - 2 * head.offsetHeight));
    head.style.setProperty("--pinned", `${offset}px`);
  }
}, { passive: true });

// A form with `data-progress` is sent in the background, and the reply replaces the page.
addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.hasAttribute("data-progress")) return;
  event.preventDefault();
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";

  form.querySelector(".sending")?.remove();
  const status = form.appendChild(Object.assign(document.createElement("p"), { className: "sending", role: "status" }));
  const bar = Object.assign(document.createElement("progress"), { ariaLabel: "Upload" });
  status.append(bar, "Uploading…");

  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => {
    bar.value = loaded / total;
    status.lastChild.data = loaded < total ? `Uploading: ${Math.floor(100 * bar.value)}%` : "Uploaded. Waiting for the server…";
  };
  request.onerror = () => {
    form.ariaBusy = "false";
    status.classList.add("notice", "bad");
    status.textContent = "The connection was lost. Send the form again: it will not count twice.";
  };
  request.onload = () => {
    document.open();
    history.replaceState(null, "", request.responseURL);
    document.write(request.responseText);
    document.close();
    scrollTo(0, 0);
  };
  request.open("POST", form.action);
  request.send(new FormData(form, event.submitter));
});

// Publishing would pass over ticks that are not saved, so it waits for them.
function awaitTicks() {
  const form = document.getElementById("ticks");
  if (!form) return;
  const unsaved = [...form.querySelectorAll("[type=checkbox]")].some((box) => box.checked !== box.defaultChecked);
  form.querySelector("button").classList.toggle("quiet", !unsaved);
  for (const button of document.querySelectorAll("button[value=publish], button[value=go-live]")) {
    button.disabled = unsaved;
    button.textContent = unsaved ? "Save the ticks first" : "Publish";
  }
}
for (const event of ["change", "pageshow", "htmx:afterSettle"]) addEventListener(event, awaitTicks);

// Opening a bug report copies it.
addEventListener("click", async (event) => {
  const report = event.target.closest("[data-copy]")?.parentElement;
  if (!report || report.open) return;
  const status = report.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(report.querySelector("pre").textContent);
    status.textContent = "Copied, as Markdown.";
  } catch {
    status.textContent = "This browser does not let the page copy. Select the text and copy it.";
  }
});
