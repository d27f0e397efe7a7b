<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="{{label}}" tests="{{tests}}" failures="{{counts.failure}}" errors="{{counts.error}}" skipped="{{counts.skipped}}">
<properties>{{#properties}}<property name="{{name}}" value="{{value}}"/>{{/properties}}</properties>
{{#cases}}
<testcase classname="{{group}}" name="{{id}}" time="{{seconds}}">{{#element}}<{{element}} message="{{status}}">{{#findings}}{{cause}}: {{message}}{{#replay}} (replay {{replay}}){{/replay}}
{{/findings}}</{{element}}>{{/element}}{{#noted}}<system-out>{{#findings}}expected finding, {{cause}}: {{message}}
{{/findings}}</system-out>{{/noted}}</testcase>
{{/cases}}
</testsuite>
</testsuites>
