import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

/** What each folder of src/ may import from outside itself, so that no circle can form between them. */
const LAYERS = {
  row: ["errors.js"],
  storage: ["errors.js", "turns.js"],
  machine: ["row/"],
  http: ["errors.js", "row/", "machine/"],
  queue: ["errors.js", "failure.js", "row/", "storage/", "machine/"],
};

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    },
  },
  Object.entries(LAYERS).map(([folder, allowed]) => ({
    files: [`src/${folder}/*.ts`],
    rules: {
      "no-restricted-imports": [
        "error",
        { patterns: [{ regex: `^\\.\\./(?!${allowed.join("|")})`, message: `${folder}/ may import only ${allowed.join(", ")}` }] },
      ],
    },
  })),
);
