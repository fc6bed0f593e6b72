// Packs the built library, with a release's version, into a folder: node pack.js VERSION FOLDER

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix, resolve } from "node:path";

const [release, folder] = process.argv.slice(2);
if (!release || !folder) {
  console.error("usage: node pack.js VERSION FOLDER");
  process.exit(2);
}

// npm takes only semantic versions, so any other name becomes a prerelease of 0.0.0.
const semantic = /^v?(\d+\.\d+\.\d+(-[\w.-]+)?)$/.exec(release)?.[1];
const version = (semantic ?? `0.0.0-build-${release.replaceAll(".", "-")}`).replace(/[^A-Za-z0-9.-]/g, "-");

const here = import.meta.dirname;
const repository = join(here, "../..");
const manifest = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));

const GUIDE = "docs/typescript.md";
/** A relative link, or else a block of code, which may hold text that looks like one. */
const LINK = /!?\[([^\]\n]*)\]\(([^:#)\s]+)(#[^)]*)?\)|```[^]*?```/g;
const textOf = (page) => readFileSync(join(repository, page), "utf8");
const targetOf = (page, path) => posix.join(posix.dirname(page), path);

/** Where each page of the repository goes in the package: the guide is its README, and the pages that it links to go with it. */
const linked = [...textOf(GUIDE).matchAll(LINK)]
  .map((link) => targetOf(GUIDE, link[2] ?? ""))
  .filter((path) => /^docs\/.*\.md$/.test(path));
const pages = new Map([...linked.map((page) => [page, page]), [GUIDE, "README.md"]]);

/** Returns a page with its links pointed into the package. A link to a file that is not packed becomes plain text. */
function relinked(page) {
  return textOf(page).replace(LINK, (link, text, path, fragment = "") => {
    if (!path) return link;
    const target = targetOf(page, path);
    const own = posix.relative("clients/typescript", target);
    const packed = manifest.files.includes(own.split("/")[0]) ? own : pages.get(target);
    return packed ? link.replace(`](${path}${fragment})`, `](${posix.relative(posix.dirname(pages.get(page)), packed)}${fragment})`) : text;
  });
}

const work = mkdtempSync(join(tmpdir(), "counterfoil-pack-"));
try {
  for (const name of manifest.files) cpSync(join(here, name), join(work, name), { recursive: true });
  cpSync(join(repository, "LICENSE"), join(work, "LICENSE"));
  for (const [page, packed] of pages) {
    mkdirSync(dirname(join(work, packed)), { recursive: true });
    writeFileSync(join(work, packed), relinked(page));
  }
  const forDevelopers = { imports: undefined, prettier: undefined, scripts: undefined, devDependencies: undefined };
  const files = [...manifest.files, "docs"];
  writeFileSync(join(work, "package.json"), JSON.stringify({ ...manifest, version, files, ...forDevelopers }, null, 2));
  mkdirSync(folder, { recursive: true });
  execFileSync("npm", ["pack", "--silent", "--pack-destination", resolve(folder)], { cwd: work, stdio: "inherit" });
} finally {
  rmSync(work, { recursive: true });
}
