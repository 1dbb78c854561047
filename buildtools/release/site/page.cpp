#include "buildtools/release/site/page.hpp"

#include <algorithm>
#include <cctype>

#include "buildtools/release/run/artifact.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr const char* kStyle = R"(
:root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2430;--soft:#586474;--line:#dde2e8;--link:#0b5cad;--code:#f0f3f6;--warn:#9a3412}
@media(prefers-color-scheme:dark){:root{--page:#11161d;--card:#1a212b;--ink:#e4e9ef;--soft:#9aa7b6;--line:#2d3743;--link:#79b8ff;--code:#11161d;--warn:#fdba74}}
*{box-sizing:border-box}body{margin:0;background:var(--page);color:var(--ink);font:16px/1.55 system-ui,sans-serif}
header{background:#12355b;color:#fff;padding:2.2rem 0 1.6rem}header a{color:#cfe4ff;margin-right:1.2rem;white-space:nowrap}
header div,main{max-width:62rem;margin:auto;padding:0 1rem}main{padding-bottom:3rem}
h1{margin:0 0 .6rem;font-size:2.1rem}h1 small{font-size:1.1rem;font-weight:400;opacity:.85}h2{margin:2.2rem 0 .7rem;font-size:1.35rem}
h3{margin:0;font-size:1.2rem;overflow-wrap:anywhere}h3 small,summary small{font-size:.9rem;font-weight:400;color:var(--soft);margin-left:.5rem}
a{color:var(--link);text-decoration:none}a:hover{text-decoration:underline}p{margin:.5rem 0}ul{margin:.6rem 0;padding-left:1.2rem}li{overflow-wrap:anywhere}
.card{background:var(--card);border:1px solid var(--line);border-radius:.6rem;padding:1rem 1.2rem;margin:.8rem 0}
.get{display:inline-block;background:#0b5cad;color:#fff;border-radius:.4rem;padding:.45rem 1rem;margin:.4rem 0;overflow-wrap:anywhere}
.note{color:var(--soft)}.withdrawn{color:var(--warn)}summary{cursor:pointer;font-weight:600}.card details{margin-top:.5rem}
code,pre{font:.84rem/1.5 ui-monospace,monospace;overflow-wrap:anywhere}pre{background:var(--code);border-radius:.4rem;padding:.8rem;margin:.6rem 0 0;overflow-x:auto}
table{width:100%;border-collapse:collapse;margin-top:.5rem;font-size:.9rem}th{text-align:left;color:var(--soft);font-weight:500}
td,th{padding:.3rem .8rem .3rem 0;border-bottom:1px solid var(--line);vertical-align:top}td{overflow-wrap:anywhere}
.size{text-align:right;white-space:nowrap}td code{font-size:.72rem;color:var(--soft)}
)";

// With no URL on record, the page knows where it is.
constexpr const char* kScript = R"(
for (const place of document.querySelectorAll('.site')) place.textContent = new URL('.', location).href.slice(0, -1).replaceAll("'", '%27');
)";

std::string sizeText(uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return bytes < 999'950 ? fmt::format("{:.1f} kB", size / 1e3) : fmt::format("{:.1f} MB", size / 1e6);
}

std::string link(const std::string& path, const std::string& text, std::string_view style = "") {
  const std::string url = escapeIf(path, [](unsigned char byte) {
    return std::isalnum(byte) == 0 && !std::string_view("/._~-").contains(static_cast<char>(byte));
  });
  return fmt::format(R"(<a{} href="{}">{}</a>)", style, url, asHtml(text));
}

std::string fileRow(const std::string& path, const PublishedFile& file) {
  return fmt::format("<tr><td>{}<td class=size>{}<td><code>{}</code>\n", link(path, file.name), sizeText(file.size),
                     file.sha256);
}

std::string table(const std::string& rows) {
  return "<table><tr><th>File<th class=size>Size<th>SHA-256\n" + rows + "</table>\n";
}

std::string platformOf(const PublishedBuild& build) {
  return build.distribution.empty() ? "source" : build.distribution + ", " + build.architecture;
}

std::string releaseCard(const PublishedRelease& release, bool isProminent) {
  const std::string title =
      fmt::format("{}<small>{}</small>", asHtml(release.asVersion().text()), formatUtc(release.time, "%F"));
  std::string html = isProminent ? "<section class=card><h3>" + title + "</h3>\n<ul>"
                                 : "<details class=card><summary>" + title + "</summary>\n<ul>";
  for (const std::string& item : release.news) {
    html += "<li>" + asHtml(item) + "\n";
  }
  html += "</ul>";
  std::string button;
  std::string tables;
  for (const PublishedBuild& build : release.builds) {
    std::string rows;
    for (const PublishedFile& file : build.files) {
      rows += fileRow(build.folder + "/" + file.name, file);
      if (file.kind == "tar" && button.empty() && isProminent) {
        button =
            link(build.folder + "/" + file.name, fmt::format("{} ({})", file.name, sizeText(file.size)), " class=get") +
            fmt::format("<p class=note><code>SHA-256 {}</code></p>", file.sha256);
      }
    }
    tables += fmt::format("<details{}><summary>Files for {}</summary>{}</details>\n",
                          release.builds.size() == 1 && build.files.size() < 16 ? " open" : "",
                          asHtml(platformOf(build)), table(rows));
  }
  return html + button + tables + (isProminent ? "</section>\n" : "</details>\n");
}

class Page {
 public:
  explicit Page(const Catalogue& catalogue)
      : catalogue_(catalogue),
        site_(catalogue.url.empty() ? "<span class=site>URL_OF_THIS_FOLDER</span>" : asHtml(catalogue.url)) {}

  std::string text() {
    std::map<std::string, std::string> cards;
    std::string newest;
    for (const PublishedRelease& release : catalogue_.releases) {
      const std::string place = catalogue_.placeOf(release);
      cards[place] += place.empty() ? withdrawal(release.asVersion().text(), release.withdrawn)
                                    : releaseCard(release, place != "archive");
      newest = newest.empty() && place == "latest" ? release.version : newest;
    }
    std::string patches;
    for (const PublishedPatch& patch : catalogue_.patches) {
      if (patch.withdrawn.empty()) {
        patches += patchCard(patch);
      } else {
        cards[""] += withdrawal("The patch " + patch.file.name, patch.withdrawn);
      }
    }
    add("latest", "Latest", "The newest release of each series.", cards["latest"]);
    add("install", "Install",
        "Run these as root; for apt they need curl. A package fits the distribution that built it.", installCards());
    add("patches", "Patches", "Berth's <code>patchinstall</code> installs these. Each one's readme has the commands.",
        patches);
    add("development", "Development", "Previews of the next releases, for testing.", cards["development"]);
    add("archive", "Archive", "", cards["archive"]);
    add("withdrawn", "Withdrawn", "Do not use these.", cards[""]);
    add("key", "Signing key", "",
        fmt::format("<div class=card><p>All here is signed with {}, whose fingerprint is <code>{}</code>."
                    "<pre>gpg --import key.asc\ngpg --verify SHA256SUMS.asc SHA256SUMS\nsha256sum --check "
                    "--ignore-missing SHA256SUMS</pre></div>",
                    link("key.asc", "key.asc"), catalogue_.key));
    return fmt::format(
        "<!DOCTYPE html>\n<html lang=en><meta charset=utf-8><meta name=viewport "
        "content='width=device-width,initial-scale=1'>\n"
        "<title>{0} downloads</title><link rel=icon href='data:,'><style>{1}</style>\n"
        "<header><div><h1>{0} "
        "<small>{2}</small></h1><nav>{3}</nav></div></header>\n<main>{4}</main><script>{5}</script></html>\n",
        asHtml(catalogue_.name), kStyle, asHtml(newest), navigation_, body_, kScript);
  }

 private:
  void add(std::string_view id, std::string_view title, std::string_view note, const std::string& content) {
    if (!content.empty()) {
      navigation_ += fmt::format("<a href='#{}'>{}</a> ", id, title);
      body_ += fmt::format("<h2 id={}>{}</h2>{}{}\n{}", id, title, note.empty() ? "" : "<p class=note>", note, content);
    }
  }

  static std::string withdrawal(const std::string& what, const std::string& reason) {
    return fmt::format("<p class='card withdrawn'><b>{}</b>: {}\n", asHtml(what), asHtml(reason));
  }

  static std::string patchCard(const PublishedPatch& patch) {
    return fmt::format(
        "<section class=card><h3>Build {}<small>{}</small></h3><p>{}<p class=note>{}for {} {} &middot; "
        "{}{}</section>\n",
        patch.build, asHtml(join(patch.fixes, ", ")), asHtml(patch.abstract),
        patch.full ? "With whole files, " : "As deltas, ",
        asHtml(patch.version.empty() ? "any version" : patch.version), asHtml(patch.architecture),
        link(patch.readmePath(), "readme"), table(fileRow(patch.path(), patch.file)));
  }

  // The one that has the project's name, or else all.
  [[nodiscard]] std::string packagesOf(const PublishedBuild& build, std::string_view kind) const {
    std::vector<std::string> names;
    for (const PublishedFile& file : build.files) {
      if (file.kind == kind) {
        names.push_back(packageNameOf(file.name));
      }
    }
    const std::string own = toLower(catalogue_.name);
    return asHtml(std::ranges::contains(names, own) ? own : join(names, " "));
  }

  [[nodiscard]] std::string commands(const std::string& channel, const PublishedBuild& build,
                                     std::string_view kind) const {
    constexpr const char* kApt =
        "install -d /etc/apt/keyrings\ncurl -fsS -o /etc/apt/keyrings/{0}.asc '{1}/key.asc'\n"
        "echo 'deb [signed-by=/etc/apt/keyrings/{0}.asc] {1}/apt/{2} {3} main' \\\n  "
        "&gt;/etc/apt/sources.list.d/{0}-{2}.list\n"
        "apt update\napt install {4}";
    constexpr const char* kDnf =
        "cat &gt;/etc/yum.repos.d/{0}-{2}.repo &lt;&lt;'END'\n[{0}-{2}]\nname={0} {2}\nbaseurl={1}/dnf/{2}/{3}/$arch\n"
        "gpgkey={1}/key.asc\ngpgcheck=1\nrepo_gpgcheck=1\nEND\ndnf install {4}";
    return fmt::format(fmt::runtime(kind == "deb" ? kApt : kDnf), asHtml(replaceAll(catalogue_.name, "+", "-")), site_,
                       channel, asHtml(build.distribution), packagesOf(build, kind));
  }

  [[nodiscard]] std::vector<const PublishedBuild*> listedIn(const std::string& channel) const {
    std::vector<const PublishedBuild*> builds;
    for (const PublishedRelease& release : catalogue_.releases) {
      for (const PublishedBuild& build : release.builds) {
        if (release.isListedIn(channel)) {
          builds.push_back(&build);
        }
      }
    }
    return builds;
  }

  // The newest build of each repository speaks for it.
  [[nodiscard]] std::string installCards() const {
    std::string html;
    std::set<std::string> seen;
    for (const std::string channel : kChannels) {
      for (const PublishedBuild* listed : listedIn(channel)) {
        const PublishedBuild& build = *listed;
        for (const std::string kind : {"deb", "rpm"}) {
          const std::string title = fmt::format("With {} on {}<small>{}</small>", kind == "deb" ? "apt" : "dnf",
                                                asHtml(build.distribution), channel);
          if (build.has(kind) && seen.insert(title).second) {
            html += fmt::format("<details class=card{}><summary>{}</summary><pre class='{} {}'>{}</pre></details>\n",
                                html.empty() ? " open" : "", title, kind, channel, commands(channel, build, kind));
          }
        }
      }
    }
    return html;
  }

  const Catalogue& catalogue_;
  std::string site_;
  std::string navigation_;
  std::string body_;
};

}  // namespace

std::string downloadPage(const Catalogue& catalogue) { return Page(catalogue).text(); }

}  // namespace berth::release
