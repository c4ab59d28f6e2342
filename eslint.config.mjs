import js from "@eslint/js";
import {defineConfig, globalIgnores} from "eslint/config";

export default defineConfig([
    globalIgnores(["build*/", "logs/"]),
    {
        extends: [js.configs.recommended],
        linterOptions: {noInlineConfig: true},
        rules: {
            "eqeqeq": "error",
            "no-constant-condition": ["error", {checkLoops: "all"}],
            "no-extra-semi": "error",
            "no-inner-declarations": ["error", "functions", {blockScopedFunctions: "disallow"}],
            "no-mixed-spaces-and-tabs": "error",
            "no-restricted-properties":
                ["error", {property: "innerHTML"}, {property: "insertAdjacentHTML"}, {property: "html"}],
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    {
        // These browser scripts share one global scope. ESLint analyses each file separately, so tsc
        // reports undefined identifiers instead.
        files: ["tools/report/page/*.js", "tests/support/*.js"],
        languageOptions: {ecmaVersion: 2020, sourceType: "script"},
        rules: {
            "no-undef": "off",
            "no-unused-vars": ["error", {vars: "local"}],
        },
    },
]);
