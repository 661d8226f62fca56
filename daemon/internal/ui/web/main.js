// Routes are #/ for the cluster and #/NAME/TAB?PARAMS for a topology.

import { latestOnly, signIn } from "./api.js";
import { showCluster } from "./cluster.js";
import { byId, h } from "./dom.js";
import { showTopology } from "./topology.js";

const THEME = "rainband.theme";
const main = byId("main");
const nextView = latestOnly(new AbortController().signal);

function route() {
  signIn();
  const [path, query] = location.hash.slice(2).split("?");
  const [name, tab] = path.split("/");
  if (name) showTopology(main, nextView(), decodeURIComponent(name), tab, new URLSearchParams(query));
  else showCluster(main, nextView());
}

function showSignedOut() {
  nextView();
  main.replaceChildren(h("section", { class: "card sign-in" },
    h("h1", {}, "Sign in with a link"),
    h("p", {}, "On a machine that has the cluster's credential, this command prints one:"),
    h("pre", {}, "rainband ui"),
    h("p", {}, h("code", {}, "rainband dev"), " and ", h("code", {}, "rainband run --ui"),
      " print theirs as they start. A link lasts until that process stops.")));
}

function applyTheme() {
  const theme = localStorage.getItem(THEME) ?? (systemIsDark.matches ? "dark" : "light");
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = other === "dark" ? "Dark theme" : "Light theme";
  byId("theme").onclick = () => {
    localStorage.setItem(THEME, other);
    applyTheme();
  };
  dispatchEvent(new Event("themechange"));
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", applyTheme);
addEventListener("hashchange", route);
addEventListener("signedout", showSignedOut);
applyTheme();
route();
