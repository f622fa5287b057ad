site_name: openapi-mcp-adapter
# Pages that end in .html also work when the site is opened from a folder.
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
hooks: [manual/site.py]
watch: [README.md]
theme: {name: readthedocs, highlightjs: false, navigation_depth: 3}
extra_css: [site.css]
markdown_extensions:
  - toc: {permalink: "#"}
nav:
  - Start: [index.md, tutorial.md, concepts.md, example.md]
  - Guides:
      - Sign customers in: [guides/sign-in.md, guides/providers.md, guides/gitea.md]
      - Build a route: [guides/recipes.md, guides/mcp-servers.md, guides/trying.md, guides/better-search.md]
      - Use a route: [guides/connecting.md, guides/agents.md, guides/approvals.md]
      - Review: [guides/review.md, guides/ci.md, guides/report.md]
      - Operate: [guides/deployment.md, guides/embedding.md, guides/blocks.md, guides/sealing.md, guides/upgrading.md]
  - Reference:
      - reference/index.md
      - Files and commands:
          [reference/cli.md, reference/configuration.md, reference/policies.md, reference/routes.md,
           reference/diagnostics.md, reference/init.md]
      - From a spec to tools:
          [reference/specs.md, reference/catalog.md, reference/lint.md, reference/acc.md, reference/mcp-sources.md]
      - Rules:
          [reference/pins.md, reference/conditions.md, reference/limits.md, reference/budgets.md,
           reference/rate-limits.md, reference/owners.md, reference/require.md]
      - Review: [reference/lock.md, reference/diff.md]
      - A call:
          [reference/mcp.md, reference/errors.md, reference/search.md, reference/arguments.md, reference/results.md,
           reference/journal.md, reference/approvals-api.md, reference/client.md]
      - Identity and connections:
          [reference/identity.md, reference/sessions.md, reference/credentials.md, reference/sending.md,
           reference/network.md]
      - Running it: [reference/operations.md, reference/database.md, reference/audit.md]
  - The project: [security.md, benchmarks.md, architecture.md]
