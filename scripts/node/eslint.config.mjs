// Run from the project's root, with the copy of this file that lies beside node_modules.
import js from "@eslint/js";

const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "html", "write"];
const message = "Users' text must never become markup.";

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-var": "error",
      "no-eval": "error",
      "no-undef": "off", // tsc knows the browser's globals.
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message })),
      ],
    },
  },
];
